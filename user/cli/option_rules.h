/* SPDX-License-Identifier: MIT */
/* What parsed options mean together, and which of them do not fit each other. */
#pragma once

#include "cli/options.h"

/* The set of enum trace_kind for a command that keeps running: all, unless --trace chooses. */
unsigned int options_tracers(const struct options *options);

/* Says so if -o names a file such as a.json, and no --format goes with it. */
void options_note_ending(const struct options *options);

/* The report's table that --table or --by chooses. */
enum table options_table(const struct options *options);

/* Returns ERR_USAGE unless --table fits the other options. */
int options_check_table(const struct options *options);

/* Returns ERR_USAGE, naming the columns there are, unless --sort fits rows of this type. */
int options_check_sort(const struct options *options, const struct row_type *type);

/* Returns ERR_USAGE if --source does not go with the command or with another option. */
int options_check_source(const struct options *options);

/* The source and the memory limit that the options choose. */
struct collector_config options_collector(const struct options *options, unsigned int tracers);

/* Whose command lines are to be read; NULL for nobody's. */
const struct filter *options_cmdlines(const struct options *options);
