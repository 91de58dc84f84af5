// SPDX-License-Identifier: MIT
/* Finds the place in a command line that is being typed, and lists what fits there. */
#include "cli/complete.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/command.h"
#include "sinks/output_file.h"
#include "cli/option_words.h"
#include "collect/live_names.h"
#include "kernel/proc/slabinfo.h"
#include "model/cgroup_label.h"

static const char *const kind_names[] = {
	[VALUE_WORD] = "words",	    [VALUE_LIST] = "list", [VALUE_FILE] = "files",
	[VALUE_FOLDER] = "folders", [VALUE_PID] = "pids",  [VALUE_CGROUP] = "words",
	[VALUE_CACHE] = "words",
};

/* A name that would upset the terminal is left out: escaped, it would name nothing. */
static void write_word(FILE *out, const char *word, const char *help)
{
	char safe[TEXT_ESCAPED_BYTES(NAME_MAX_BYTES)];

	if (strcmp(text_printable(word, safe, sizeof(safe)), word) == 0)
		(void)fprintf(out, "%s\t%s\n", word, help ?: "");
}

static void write_cgroups(FILE *out)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;

	if (live_names_read(&snapshot))
		return;
	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups) {
		const char *label = cgroup_label(&snapshot->names, cgroup->path, &cgroup->named);

		write_word(out, cgroup->path, NULL);
		if (cgroup->named.container_name || cgroup->named.pod_name)
			write_word(out, label, NULL);
	}
}

static void write_values(FILE *out, const struct options *options, enum option_id id)
{
	const enum value_kind kind =
		id == OPTION_OPERAND ? options->command->operand_kind : option_infos[id].kind;
	AUTO(slab_usage_free) struct slab_usage slab = { 0 };
	struct choices values = { 0 };

	(void)fprintf(out, "%s\n", kind_names[kind]);
	option_offer(options, id, &values);
	ARRAY_FOR_EACH(value, &values)
		write_word(out, value->word, value->help);
	if (kind == VALUE_CGROUP)
		write_cgroups(out);
	if (kind == VALUE_CACHE && !slab_usage_read("", &slab))
		ARRAY_FOR_EACH(cache, &slab.caches)
			write_word(out, cache->name, NULL);
}

static void write_options(FILE *out, const struct command *command)
{
	(void)fputs("words\n", out);
	for (enum option_id id = 0; id < OPTION_END; id++)
		if (command_takes(command, id))
			(void)fprintf(out, "--%s\t%s\n", option_infos[id].name,
				      option_help(command, id).text);
}

/* The option that the word names, if it has a value; else OPTION_END. */
static enum option_id valued_option(const struct command *command, const char *word)
{
	enum option_id id = OPTION_END;
	char name[32];

	if (strncmp(word, "--", 2) == 0) {
		(void)snprintf(name, sizeof(name), "%.*s", (int)strcspn(word + 2, "="), word + 2);
		id = option_by_name(name);
	} else if (word[0] == '-' && word[1]) {
		id = option_by_letter(word[strlen(word) - 1]);
	}
	return id != OPTION_END && command_takes(command, id) && option_infos[id].value ?
		       id :
		       OPTION_END;
}

static void write_arguments(FILE *out, const struct command *command, int argc, char **argv)
{
	const char *typed = argv[argc - 1], *before = argv[argc - 2];
	enum option_id id = strchr(before, '=') ? OPTION_END : valued_option(command, before);
	struct options options;

	/* What is wrong in the earlier words only makes the offer less exact. */
	(void)options_scan(command, argc - (id == OPTION_END ? 1 : 2), argv, &options);
	if (id == OPTION_END && strchr(typed, '='))
		id = valued_option(command, typed);
	if (id != OPTION_END)
		write_values(out, &options, id);
	else if (*typed == '-' || options.operand_count >= command->max_operands ||
		 command->operand_kind == VALUE_COMMAND)
		write_options(out, command);
	else
		write_values(out, &options, OPTION_OPERAND);
}

static void write_offer(FILE *out, int argc, char **argv)
{
	const int named = argv[1][0] != '-';
	const struct command *command = named ? command_find(argv[1]) : commands[0];

	if (named && argc == 2) {
		(void)fputs("words\n", out);
		for (const struct command *const *each = commands; *each; each++)
			write_word(out, (*each)->name, (*each)->summary);
		return;
	}
	if (!command)
		return;
	for (int i = 1; command->operand_kind == VALUE_COMMAND && i < argc - 1; i++) {
		if (strcmp(argv[i], "--") == 0) {
			(void)fprintf(out, "command %d\n", i + 1);
			return;
		}
	}
	write_arguments(out, command, argc - named, argv + named);
}

int complete_print(int argc, char **argv)
{
	AUTO(output_file_close) struct output_file *output = NULL;
	int err;

	if (argc < 2)
		return log_error(ERR_USAGE, COMPLETE_COMMAND " is for the completion scripts");
	err = output_file_open(NULL, &output);
	if (err)
		return err;
	write_offer(output_file_stream(output), argc, argv);
	return output_file_commit(output);
}
