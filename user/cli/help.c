// SPDX-License-Identifier: MIT
/* The help, put together from the tables of commands, options and columns. */
#include "cli/help.h"

#include "base/cleanup.h"
#include "cli/destination.h"

#define VERSION "0.1.0"

static void write_commands(FILE *out, const struct command *const *commands)
{
	(void)fputs("\nCommands (each has its own --help):\n", out);
	for (size_t i = 0; commands[i]; i++)
		(void)fprintf(out, "  %-12s %s%s\n", commands[i]->name, commands[i]->summary,
			      i ? "" : " (the default)");
}

static void write_columns(FILE *out, const struct row_type *type)
{
	(void)fprintf(out, "\nColumns of %s:\n", type->name);
	ARRAY_FOR_EACH(column, &type->columns)
		(void)fprintf(out, "  %-12s %s\n", column->name, column->help);
}

int help_print(const struct command *command, const struct command *const *commands)
{
	AUTO(destination_close) struct destination *destination = NULL;
	const bool is_default = command == commands[0];
	int err = destination_open(NULL, &destination);
	FILE *out;

	if (err)
		return err;
	out = destination_stream(destination);
	(void)fprintf(out, "Usage: memacct %s [OPTION...]%s%s\n%s.\n",
		      is_default ? "[COMMAND]" : command->name, command->operands ? " " : "",
		      command->operands ? command->operands : "", command->summary);
	if (is_default)
		write_commands(out, commands);
	(void)fprintf(out, "\nOptions of %s:\n", command->name);
	options_write_help(out, command);
	if (command->columns)
		write_columns(out, command->columns);
	(void)fprintf(out, "\nExamples:\n%s", command->examples);
	(void)fputs("\nExit status: 0 done, 1 failed, 2 wrong usage,\n"
		    "3 a capability or kernel feature is missing.\n",
		    out);
	return destination_commit(destination);
}

int help_print_version(void)
{
	AUTO(destination_close) struct destination *destination = NULL;
	int err = destination_open(NULL, &destination);

	if (err)
		return err;
	(void)fputs("memacct " VERSION "\n", destination_stream(destination));
	return destination_commit(destination);
}
