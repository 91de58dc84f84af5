/* SPDX-License-Identifier: MIT */
/* The options of all commands. One table defines them, so each means one thing everywhere. */
#pragma once

#include <stdio.h>

#include "model/view.h"

struct command;

/* Returned, once logged, for wrong usage, which becomes exit status 2. No system call gives it. */
#define ERR_USAGE (-4096)

/* In the order of --help. */
enum option_id {
	OPTION_TERSE,
	OPTION_VERBOSE,
	OPTION_PID,
	OPTION_CGROUP,
	OPTION_BY,
	OPTION_SORT,
	OPTION_TOP,
	OPTION_FORMAT,
	OPTION_TABLE,
	OPTION_BYTES,
	OPTION_OUTPUT,
	OPTION_FROM,
	OPTION_DB,
	OPTION_DIR,
	OPTION_TEXTFILE,
	OPTION_LISTEN,
	OPTION_STATSD,
	OPTION_KEEP,
	OPTION_MAX_SIZE,
	OPTION_INTERVAL,
	OPTION_COUNT,
	OPTION_DURATION,
	OPTION_TRACE,
	OPTION_KIND,
	OPTION_CACHE,
	OPTION_EXACT,
	OPTION_ALL_PAGES,
	OPTION_METHOD,
	OPTION_MAX_MEMORY,
	/* Every command takes the rest. */
	OPTION_DEBUG,
	OPTION_HELP,
	OPTION_VERSION,
	OPTION_END,
};

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_PROMETHEUS,
	FORMAT_HTML,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_SVG,
	FORMAT_COUNT,
};

/* Members of the sets in struct command. */
#define OPTION(name) (UINT64_C(1) << OPTION_##name)
#define FORMAT(name) (1U << FORMAT_##name)

/* An option that was not given leaves its field zero. Strings point into the arguments. */
struct options {
	const struct command *command;
	uint64_t given; /* a set of OPTION(); all there is to an option without a value */
	struct query query;
	enum format format;
	enum table table;
	int own_table; /* instead, for a command with `tables`: an index into them */
	const char *output;
	const char *from; /* FILE or FILE@N */
	const char *db;
	const char *dir;
	const char *textfile;
	const char *listen;
	const char *statsd;
	const char *kind; /* the command checks these two */
	const char *method;
	const char *cache;
	int64_t keep_ns;
	int64_t max_size_bytes;
	int64_t interval_ns;
	int64_t count;
	int64_t duration_ns;
	unsigned int trace; /* a set of enum trace_kind */
	int64_t max_memory_bytes;
	char **operands;
	size_t operand_count;
};

/* argv[0] is skipped and replaced. Returns 0, ERR_USAGE or -ENOMEM. */
int options_parse(const struct command *command, int argc, char **argv, struct options *out);

/* The set of enum trace_kind for a command that keeps running: all, unless --trace chooses. */
unsigned int options_tracers(const struct options *options);

/* The command's options, for --help. */
void options_write_help(FILE *out, const struct command *command);

/* Returns ERR_USAGE, naming the columns there are, unless --sort fits rows of this type. */
int options_check_sort(const struct options *options, const struct row_type *type);
