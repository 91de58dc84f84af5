// SPDX-License-Identifier: MIT
/* The help, put together from the tables of commands, options and columns. */
#include "cli/help.h"

#include <string.h>

#include "base/cleanup.h"
#include "sinks/output_file.h"
#include "output/format/paragraph.h"

#define VERSION "0.1.0"
#define NAME_WIDTH 11
#define OPTION_WIDTH 26

static void write_entry(FILE *out, int width, const char *name, const char *help)
{
	const struct style style = { .width = STYLE_DEFAULT_WIDTH };
	struct paragraph line = { out, &style, width + 3, width + 2 };

	(void)fprintf(out, "  %-*s", width, name);
	paragraph_words(&line, "%s", help);
	paragraph_end(&line);
}

static void write_commands(FILE *out)
{
	(void)fprintf(out, "\nCommands (%s is the default; each has its own --help):\n",
		      commands[0]->name);
	for (const struct command *const *command = commands; *command; command++)
		write_entry(out, NAME_WIDTH, (*command)->name, (*command)->summary);
}

static void write_option(FILE *out, const struct command *command, enum option_id id)
{
	const struct option_info *info = &option_infos[id];
	const char letter[] = { '-', info->letter, ',', '\0' };
	char name[OPTION_WIDTH + 1];

	(void)snprintf(name, sizeof(name), "%3s --%s%s%s", info->letter ? letter : "", info->name,
		       info->value ? "=" : "", info->value ?: "");
	write_entry(out, OPTION_WIDTH, name, option_help(command, id).text);
}

static void write_columns(FILE *out, const struct row_type *type)
{
	int width = NAME_WIDTH;

	ARRAY_FOR_EACH(column, &type->columns)
		width = MAX(width, (int)strlen(column->name) + 1);
	(void)fprintf(out, "\nColumns of %s:\n", type->name);
	ARRAY_FOR_EACH(column, &type->columns)
		write_entry(out, width, column->name, column->help);
}

int help_print(const struct command *command)
{
	AUTO(output_file_close) struct output_file *output = NULL;
	const bool is_default = command == commands[0];
	int err = output_file_open(NULL, &output);
	FILE *out;

	if (err)
		return err;
	out = output_file_stream(output);
	(void)fprintf(out, "Usage: memacct %s [OPTION...]%s%s\n%s.\n",
		      is_default ? "[COMMAND]" : command->name, command->operands ? " " : "",
		      command->operands ? command->operands : "", command->summary);
	if (is_default)
		write_commands(out);
	(void)fprintf(out, "\nOptions of %s:\n", command->name);
	for (enum option_id id = 0; id < OPTION_END; id++)
		if (command_takes(command, id))
			write_option(out, command, id);
	if (command->columns)
		write_columns(out, command->columns);
	(void)fprintf(out, "\nExamples:\n%s", command->examples);
	(void)fputs("\nExit status: 0 done, 1 failed, 2 wrong usage,\n"
		    "3 a capability or kernel feature is missing. More: man memacct\n",
		    out);
	return output_file_commit(output);
}

int help_print_version(void)
{
	AUTO(output_file_close) struct output_file *output = NULL;
	int err = output_file_open(NULL, &output);

	if (err)
		return err;
	(void)fputs("memacct " VERSION "\n", output_file_stream(output));
	return output_file_commit(output);
}
