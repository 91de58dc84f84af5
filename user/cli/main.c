// SPDX-License-Identifier: MIT
/* Finds the command, runs it, and turns its result into an exit status. */
#include <locale.h>
#include <signal.h>
#include <string.h>

#include "base/cleanup.h"
#include "cli/complete.h"
#include "cli/filter_names.h"
#include "cli/help.h"
#include "cli/hint.h"
#include "cli/option_rules.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_UNSUPPORTED = 3,
	STATUS_CONDITION_MET = 4,
};

static int run_command(const struct command *command, int argc, char **argv)
{
	AUTO(names_free) struct names names = { 0 };
	struct options options;
	int err = options_parse(command, argc, argv, &options);

	if (err)
		return err;
	if (options.given & OPTION(HELP))
		return help_print(command);
	if (options.given & OPTION(VERSION))
		return help_print_version();
	log_set_debug(options.given & OPTION(DEBUG));
	options_note_ending(&options);
	err = options_check_source(&options);
	if (!err && !options.from && command->operand_kind != VALUE_FILE)
		err = filter_resolve_live(&options.query.filter, &names);
	return err ?: command->run(&options);
}

static enum exit_status exit_status(int err, const struct command *command)
{
	const bool named = command && command != commands[0];

	switch (err) {
	case 0:
	case -EPIPE:
		return STATUS_DONE;
	case ERR_USAGE:
		(void)fprintf(stderr, "Try 'memacct %s%s--help'.\n", named ? command->name : "",
			      named ? " " : "");
		return STATUS_USAGE;
	case ERR_UNSUPPORTED:
		return STATUS_UNSUPPORTED;
	case ERR_CONDITION_MET:
		return STATUS_CONDITION_MET;
	default:
		return STATUS_FAILED;
	}
}

int main(int argc, char **argv)
{
	const int named = argc > 1 && argv[1][0] != '-';
	const struct command *command = named ? command_find(argv[1]) : commands[0];
	int err;

	/* Only the character set: numbers keep their decimal point in every locale. */
	(void)setlocale(LC_CTYPE, "");
	/* A closed pipe and a file size limit then show as errors of write(). */
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);

	if (command)
		err = run_command(command, argc - named, argv + named);
	else if (strcmp(argv[1], COMPLETE_COMMAND) == 0)
		err = complete_print(argc - 1, argv + 1);
	else
		err = hint_unknown_command(argv[1]);
	return exit_status(err, command);
}
