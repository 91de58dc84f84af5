/* SPDX-License-Identifier: MIT */
/* What the shells' completion scripts ask the program, so that they keep no list of their own. */
#pragma once

#define COMPLETE_COMMAND "__complete"

/*
 * argv[1] onwards are the words after "memacct"; the last is being typed, and may be empty. Prints
 * what belongs there: "files", "folders", "pids", "command N" (one to run, whose name is word N),
 * or "words" or "list" (of words with commas between) and then a line "WORD<tab>HELP" for each.
 */
int complete_print(int argc, char **argv);
