/* SPDX-License-Identifier: MIT */
/* --help and --version. Both return what destination_commit() does. */
#pragma once

#include "cli/command.h"

/* `commands` ends with NULL. The help of its first, the default command, lists them all. */
int help_print(const struct command *command, const struct command *const *commands);
int help_print_version(void);
