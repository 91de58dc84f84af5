/* SPDX-License-Identifier: MIT */
/* What a command tells main() about itself. Each lives in a file of its own. */
#pragma once

#include "cli/options.h"

struct command {
	const char *name;
	const char *summary;
	const char *operands; /* for the usage line */
	size_t min_operands;
	size_t max_operands;
	enum value_kind operand_kind;
	bool needs_census;	   /* so /proc cannot be its source */
	uint64_t options;	   /* a set of OPTION() */
	unsigned int formats;	   /* a set of FORMAT() */
	const char *const *tables; /* for --table, up to a NULL; without them, the report's */
	const char *option_help[OPTION_END]; /* where the usual words do not fit */
	const struct row_type *columns;	     /* listed by --help, for --sort */
	const char *examples;
	/* Where the usual words of an option do not fit, adds those that do. May be NULL. */
	void (*offer)(const struct options *options, enum option_id id, struct choices *out);
	/* Returns 0, or an error that it has logged; -EPIPE is neither logged nor a failure. */
	int (*run)(const struct options *options);
};

extern const struct command report_command;
extern const struct command why_command;
extern const struct command files_command;
extern const struct command allocators_command;
extern const struct command doctor_command;
extern const struct command watch_command;
extern const struct command top_command;
extern const struct command record_command;
extern const struct command history_command;
extern const struct command diff_command;
extern const struct command leaks_command;
extern const struct command wss_command;

/* Up to a NULL. The first is the default. */
extern const struct command *const commands[];

/* NULL if there is none. */
const struct command *command_find(const char *name);
bool command_takes(const struct command *command, enum option_id id);
