// SPDX-License-Identifier: MIT
/* `memacct report`: one snapshot, after tracing for a while if asked. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "cli/collector.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/interrupt.h"
#include "output/csv.h"
#include "output/report.h"

/* The table that CSV holds. */
static enum table chosen_table(const struct options *options)
{
	if (options->given & OPTION(TABLE))
		return options->table;
	if (options->query.by != BY_PROCESS)
		return TABLE_GROUPS;
	return options->given & OPTION(VERBOSE) ? TABLE_MAPPINGS : TABLE_PROCESSES;
}

static unsigned int chosen_tracers(const struct options *options)
{
	if (options->given & OPTION(TRACE))
		return options->trace;
	return options->duration_ns ? TRACE_ALL : 0;
}

static int check_sort(const struct options *options)
{
	const enum table table = chosen_table(options);
	const struct row_type *type = table_type(table == TABLE_MAPPINGS ? TABLE_PROCESSES : table);
	const struct column *column;
	int err;

	if (!type->order[0] && options->given & (OPTION(SORT) | OPTION(TOP)))
		return log_error(ERR_USAGE, "--sort and --top do not apply to %s", type->name);
	err = options_check_sort(options, type);
	if (err || !options->query.sort)
		return err;
	column = column_find(type, options->query.sort);
	if (!column_exists(column, chosen_tracers(options)))
		return log_error(ERR_USAGE, "--sort %s needs tracing; add --duration 10s",
				 column->name);
	return 0;
}

static int check_options(const struct options *options)
{
	if (options->trace && !options->duration_ns)
		return log_error(ERR_USAGE,
				 "--trace needs a time to trace for; add --duration 10s");
	if (options->given & OPTION(TABLE) && options->format != FORMAT_CSV)
		return log_error(ERR_USAGE, "--table needs --format csv");
	if (chosen_table(options) == TABLE_GROUPS && options->query.by == BY_PROCESS)
		return log_error(ERR_USAGE, "--table groups needs --by comm, user or cgroup");
	return check_sort(options);
}

static void wait_for_tracers(const struct collector *collector, const struct options *options)
{
	const bool tracing = collector_is_tracing(collector);

	if (!tracing && chosen_tracers(options)) {
		log_message("cannot trace (see the blind spots); reporting at once");
		return;
	}
	log_message("%s for %g s; Ctrl-C reports early", tracing ? "tracing" : "waiting",
		    (double)options->duration_ns / NS_PER_S);
	if (interrupt_wait(options->duration_ns) && isatty(STDERR_FILENO))
		(void)fputc('\n', stderr); /* after the terminal's ^C */
}

static int take_snapshot(const struct options *options, struct snapshot **out)
{
	const struct collector_config config = {
		.trace = chosen_tracers(options),
		.max_memory_bytes = options->max_memory_bytes,
	};
	const struct collector_request request = {
		.verbose =
			options->given & OPTION(VERBOSE) || chosen_table(options) == TABLE_MAPPINGS,
	};
	AUTO(interrupt_release) struct interrupt interrupt = { 0 };
	AUTO(collector_close) struct collector *collector = NULL;
	int err;

	if (options->duration_ns)
		interrupt_hold(&interrupt);
	err = collector_open(&config, &collector);
	if (err)
		return err;
	if (options->duration_ns)
		wait_for_tracers(collector, options);
	return collector_snapshot(collector, &request, out);
}

/* A cgroup without processes is worth a word but no failure: it can still hold memory. */
static int check_matches(const struct view *view)
{
	const struct filter *filter = &view->query.filter;

	if (view->tables[TABLE_PROCESSES].matched)
		return 0;
	if (filter->pid)
		return log_error(-ESRCH,
				 "no process%s%s has pid %" PRId64
				 "; threads and kernel threads are not listed",
				 filter->cgroup ? " in cgroup " : "",
				 filter->cgroup ? filter->cgroup : "", filter->pid);
	if (filter->cgroup)
		log_message("no process is in cgroup %s; --by cgroup lists the paths",
			    filter->cgroup);
	return 0;
}

static int render(const struct destination *destination, const struct view *view,
		  const struct options *options)
{
	const enum table table = chosen_table(options);
	FILE *out = destination_stream(destination);
	struct style style = style_detect(destination_fd(destination));

	style.exact_bytes = options->given & OPTION(BYTES);
	if (options->format == FORMAT_TEXT)
		return report_write_text(out, &style, view);
	if (options->format == FORMAT_JSON)
		return report_write_json(out, view);
	if (table == TABLE_MAPPINGS)
		csv_write_children(out, &view->tables[TABLE_PROCESSES], view->snapshot->traced);
	else
		csv_write_rows(out, &view->tables[table], view->snapshot->traced);
	return 0;
}

static int write_report(const struct snapshot *snapshot, const struct options *options)
{
	AUTO(destination_close) struct destination *destination = NULL;
	AUTO(view_free) struct view *view = NULL;
	int err;

	err = view_new(snapshot, &options->query, &view);
	if (err)
		return log_errno(err, "cannot select the rows");
	err = check_matches(view);
	if (!err)
		err = destination_open(options->output, &destination);
	if (err)
		return err;
	err = render(destination, view, options);
	if (err)
		return log_errno(err, "cannot format the report");
	return destination_commit(destination);
}

static int run(const struct options *options)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	int err = check_options(options);

	if (!err)
		err = destination_check(options->output);
	if (!err)
		err = take_snapshot(options, &snapshot);
	return err ? err : write_report(snapshot, options);
}

const struct command report_command = {
	.name = "report",
	.summary = "Account for every page of this machine's memory",
	.options = OPTION(TERSE) | OPTION(VERBOSE) | OPTION(PID) | OPTION(CGROUP) | OPTION(BY) |
		   OPTION(SORT) | OPTION(TOP) | OPTION(FORMAT) | OPTION(TABLE) | OPTION(BYTES) |
		   OPTION(OUTPUT) | OPTION(DURATION) | OPTION(TRACE) | OPTION(MAX_MEMORY),
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV),
	.columns = &process_rows,
	.examples = "  memacct                              Is memory short, and where is it?\n"
		    "  memacct --by comm --top 20           The 20 largest programs\n"
		    "  memacct -v --pid 812                 Every mapping of one process\n"
		    "  memacct --duration 10s --sort pages  Who is allocating right now?\n"
		    "  memacct --format json -o now.json    Everything, for a script\n"
		    "  memacct --format csv --table lines   The balance sheet, for a spreadsheet\n",
	.run = run,
};
