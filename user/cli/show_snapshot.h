/* SPDX-License-Identifier: MIT */
/* The way from a command's options to its output: a snapshot, a view of it, and a destination. */
#pragma once

#include "collect/collector.h"
#include "cli/options.h"
#include "output/format/style.h"

/* Writes the view in the format that the options name. Returns 0 or -ENOMEM, without a message. */
typedef int (*renderer)(FILE *out, const struct style *style, const struct view *view,
			const struct options *options);

/* What a command needs of its snapshot. */
struct show_request {
	struct collector_request live;
	bool mappings_optional; /* with --from, it makes do without them */
	bool sorts_by_trace;
	/* With --from, says what the output lacks. May be NULL. */
	void (*explain)(const struct options *options, const struct snapshot *snapshot);
};

/* The set of enum trace_kind that --trace and --duration ask for. */
unsigned int show_tracers(const struct options *options);

/* Returns ERR_USAGE if -o names the file of `source`, which is FILE or FILE@N. */
int show_check_output(const struct options *options, const char *source);

/* Hides the command lines that were not asked for, and checks --cgroup. Errors are logged. */
int show_adopt(const struct options *options, struct snapshot *snapshot);

/*
 * Loads a stored snapshot, or takes the census of a crash dump, and adopts it. Errors are logged,
 * and `out` is to be freed even then.
 */
int show_read(const struct options *options, const char *source,
	      const struct collector_request *request, struct snapshot **out);

/*
 * Takes a snapshot, after tracing for --duration, or loads the one that --from names; applies the
 * filters, --sort and --top; and has it rendered to where -o says. A --pid that does not exist is
 * an error. Errors are logged.
 */
int show_snapshot(const struct options *options, const struct show_request *request,
		  renderer render);
