/* SPDX-License-Identifier: MIT */
/* --help and --version. Both return what output_file_commit() does. */
#pragma once

#include "cli/command.h"

/* The help of the default command lists all the commands. */
int help_print(const struct command *command);
int help_print_version(void);
