/* SPDX-License-Identifier: MIT */
/* Words that do not fit a command line. Each function logs what may have been meant. */
#pragma once

#include "cli/command.h"

/* All return ERR_USAGE. */
int hint_unknown_command(const char *word);
int hint_unknown_option(const struct command *command, const char *word); /* "--name[=value]" */
int hint_unknown_letter(const struct command *command, char letter);
int hint_missing_value(const struct options *options, enum option_id id);
int hint_extra_operand(const struct options *options, const char *word);
