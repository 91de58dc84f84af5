/* SPDX-License-Identifier: MIT */
/* The options of all commands. One table defines them, so each means one thing everywhere. */
#pragma once

#include <stdio.h>

#include "cli/choices.h"
#include "output/format/format.h"
#include "analysis/view.h"
#include "collect/collector.h"

struct command;

/* In the order of --help. */
enum option_id {
	OPTION_TERSE,
	OPTION_VERBOSE,
	OPTION_PID,
	OPTION_COMM,
	OPTION_USER,
	OPTION_CGROUP,
	OPTION_CMDLINE,
	OPTION_BY,
	OPTION_SORT,
	OPTION_TOP,
	OPTION_FORMAT,
	OPTION_TABLE,
	OPTION_BYTES,
	OPTION_OUTPUT,
	OPTION_FROM,
	OPTION_SOURCE,
	OPTION_DEEP,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_FAIL_ON,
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
	OPTION_THREADS,
	/* Every command takes the rest. */
	OPTION_DEBUG,
	OPTION_HELP,
	OPTION_VERSION,
	OPTION_END,
	OPTION_OPERAND, /* stands for the operands in option_offer() */
};

/* What completion offers for an option's value, or for an operand. */
enum value_kind {
	VALUE_WORD, /* those of option_offer(), if there are any */
	VALUE_LIST, /* several of them, with commas between */
	VALUE_FILE,
	VALUE_FOLDER,
	VALUE_PID,
	VALUE_CGROUP,
	VALUE_CACHE,
	VALUE_COMMAND, /* operands only */
};

/* What "-" stands for where a file is read. */
#define STDIN_PATH "/dev/stdin"

enum method {
	METHOD_BEST,
	METHOD_IDLE,
	METHOD_REFERENCED,
};

/* Members of the sets in struct command. */
#define OPTION(name) (UINT64_C(1) << OPTION_##name)
#define FORMAT(name) (1U << FORMAT_##name)

#define PROCESS_FILTERS (OPTION(PID) | OPTION(COMM) | OPTION(USER))
#define FILTERS (PROCESS_FILTERS | OPTION(CGROUP))

#define PIDS_MAX 1024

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
	enum source_choice source;
	const char *since;
	const char *until;
	const char *fail_on;
	const char *db;
	const char *dir;
	const char *textfile;
	const char *listen;
	const char *statsd;
	unsigned int kinds; /* a bit for each enum site_kind */
	enum method method;
	const char *cache;
	int64_t keep_ns;
	int64_t max_size_bytes;
	int64_t interval_ns;
	int64_t count;
	int64_t duration_ns;
	unsigned int trace; /* a set of enum trace_kind */
	int64_t max_memory_bytes;
	int64_t threads;
	char **operands;
	size_t operand_count;
	int64_t more_pids[PIDS_MAX]; /* which the filter points to, so the whole is not to be copied
				      */
};

struct option_info {
	const char *name;
	char letter;
	const char *value; /* its name in --help; NULL if there is none */
	int (*parse)(struct options *options, const char *option, const char *text);
	const char *help;
	size_t text_offset; /* where a value that needs no parser goes */
	enum value_kind kind;
};

extern const struct option_info option_infos[OPTION_END];

/* Both return OPTION_END if no command has it. */
enum option_id option_by_name(const char *name);
enum option_id option_by_letter(char letter);

struct choices_text option_help(const struct command *command, enum option_id id);

/* Stores an option; `text` is NULL if it has no value. Returns 0 or ERR_USAGE. */
int option_apply(struct options *options, enum option_id id, const char *text);

/* argv[0] is skipped, and the rest may be reordered. Returns 0 or ERR_USAGE. */
int options_parse(const struct command *command, int argc, char **argv, struct options *out);

/* The same without a look at the operands. After a failure `out` has what came before it. */
int options_scan(const struct command *command, int argc, char **argv, struct options *out);
