// SPDX-License-Identifier: MIT
/* Goes through a command line, and splits it into options and operands. */
#include <getopt.h>
#include <string.h>

#include "cli/command.h"
#include "cli/hint.h"

#define FIRST_LONG_KEY 0x100

struct syntax {
	struct option names[OPTION_END + 1];
	char letters[2 * OPTION_END + 2];
};

/* These came after the first release, whose abbreviations must keep their meaning. */
#define LATER_OPTIONS                                                                              \
	(OPTION(COMM) | OPTION(USER) | OPTION(CMDLINE) | OPTION(SOURCE) | OPTION(DEEP) |           \
	 OPTION(SINCE) | OPTION(UNTIL) | OPTION(FAIL_ON) | OPTION(THREADS))

static void describe_syntax(const struct command *command, uint64_t left_out, struct syntax *syntax)
{
	struct option *name = syntax->names;
	char *letter = syntax->letters;

	*letter++ = ':'; /* getopt then prints nothing, and tells a missing value from the rest */
	for (enum option_id id = 0; id < OPTION_END; id++) {
		const struct option_info *info = &option_infos[id];

		if (!command_takes(command, id) || left_out & UINT64_C(1) << id)
			continue;
		*name++ =
			(struct option){ info->name, info->value ? required_argument : no_argument,
					 NULL, FIRST_LONG_KEY + (int)id };
		if (info->letter)
			*letter++ = info->letter;
		if (info->letter && info->value)
			*letter++ = ':';
	}
}

static enum option_id id_of(int key)
{
	return key >= FIRST_LONG_KEY ? (enum option_id)(key - FIRST_LONG_KEY) :
				       option_by_letter((char)key);
}

static int read_option(struct options *options, int key, char **argv)
{
	if (key == ':')
		return hint_missing_value(options, id_of(optopt));
	if (key != '?')
		return option_apply(options, id_of(key), optarg);
	if (optopt >= FIRST_LONG_KEY)
		return log_error(ERR_USAGE, "--%s takes no value",
				 option_infos[id_of(optopt)].name);
	if (optopt)
		return hint_unknown_letter(options->command, (char)optopt);
	return hint_unknown_option(options->command, argv[optind - 1]);
}

static int read_operands(struct options *options)
{
	const struct command *command = options->command;
	size_t from_stdin = 0;

	if (options->operand_count > command->max_operands)
		return hint_extra_operand(options, options->operands[command->max_operands]);
	if (options->operand_count < command->min_operands)
		return log_error(ERR_USAGE, "%s needs %s%s", command->name, command->operands,
				 command->operand_kind == VALUE_FILE ?
					 ", such as a recording or a JSON report" :
					 "");
	for (size_t i = 0; command->operand_kind == VALUE_FILE && i < options->operand_count; i++) {
		if (strcmp(options->operands[i], "-") != 0)
			continue;
		options->operands[i] = STDIN_PATH;
		from_stdin++;
	}
	return from_stdin > 1 ? log_error(ERR_USAGE, "standard input can be read only once") : 0;
}

int options_scan(const struct command *command, int argc, char **argv, struct options *out)
{
	struct syntax syntax = { 0 }, first = { 0 };
	int key, err = 0;

	describe_syntax(command, 0, &syntax);
	describe_syntax(command, LATER_OPTIONS, &first);
	*out = (struct options){ .command = command };
	optind = 0; /* starts getopt afresh */
	while (!err && (key = getopt_long(argc, argv, syntax.letters, syntax.names, NULL)) != -1) {
		if (key == '?' && !optopt) { /* a long option that is unknown or ambiguous */
			optind--;
			key = getopt_long(argc, argv, first.letters, first.names, NULL);
		}
		err = read_option(out, key, argv);
	}
	if (!err && optind < argc) {
		out->operands = argv + optind;
		out->operand_count = argc - optind;
	}
	return err;
}

int options_parse(const struct command *command, int argc, char **argv, struct options *out)
{
	int err = options_scan(command, argc, argv, out);

	return err || out->given & (OPTION(HELP) | OPTION(VERSION)) ? err : read_operands(out);
}
