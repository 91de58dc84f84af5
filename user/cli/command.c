// SPDX-License-Identifier: MIT
/* The list of commands. */
#include "cli/command.h"

#include <string.h>

const struct command *const commands[] = {
	&report_command,
	&why_command,
	&files_command,
	&allocators_command,
	&doctor_command,
	&watch_command,
	&top_command,
	&record_command,
	&history_command,
	&diff_command,
	&wss_command,
	&leaks_command,
	NULL,
};

const struct command *command_find(const char *name)
{
	const struct command *const *command = commands;

	while (*command && strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}

bool command_takes(const struct command *command, enum option_id id)
{
	const uint64_t taken = command->options | OPTION(DEBUG) | OPTION(HELP) | OPTION(VERSION);

	return taken >> id & 1;
}
