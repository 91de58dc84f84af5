// SPDX-License-Identifier: MIT
/* `memacct history`: the snapshots of a recording or a folder, and what grows across them. */
#include "output/history.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "cli/command.h"
#include "cli/write_result.h"
#include "sinks/output_file.h"
#include "cli/option_rules.h"
#include "cli/show_snapshot.h"
#include "cli/filter_check.h"
#include "output/format/csv.h"
#include "output/html/html.h"
#include "cli/commands/history_read.h"

enum {
	CSV_SNAPSHOTS,
	CSV_GROWTH,
	CSV_EVENTS
};

static const char *const tables[] = {
	[CSV_SNAPSHOTS] = "snapshots", [CSV_GROWTH] = "growth", [CSV_EVENTS] = "events", NULL
};

static int write_csv(FILE *out, const struct history *history, const struct options *options)
{
	const bool narrowed = options->given & (FILTERS | OPTION(TOP));
	AUTO(selection_free) struct selection rows = { 0 };
	int err;

	if (options->given & OPTION(TABLE) ? options->own_table == CSV_GROWTH : narrowed) {
		csv_write_rows(out, &history->ranking, false);
		return 0;
	}
	if (options->own_table == CSV_EVENTS)
		err = selection_fill(&rows, &event_rows, &history->events.any, NULL);
	else
		err = selection_fill(&rows, &moment_rows, &history->moments.any,
				     &history->query.filter);
	if (!err)
		csv_write_rows(out, &rows, false);
	return err;
}

static int render(FILE *out, const struct style *style, const void *history,
		  const struct options *options)
{
	if (options->format == FORMAT_TEXT)
		return history_write_text(out, style, history, options->given & OPTION(VERBOSE));
	if (options->format == FORMAT_JSON)
		return history_write_json(out, history);
	if (options->format == FORMAT_HTML)
		return html_write_history(out, history);
	return write_csv(out, history, options);
}

static int check_matches(const struct history *history)
{
	const struct filter *filter = &history->query.filter;

	if (history->matched)
		return 0;
	if (filter_picks_processes(filter) && !filter_only_pid(filter))
		return filter_log_unmatched(filter, " in the snapshots that were read");
	if (filter->pid)
		return log_error(-ESRCH,
				 "none of the %zu snapshots read has a process with pid %" PRId64
				 "%s",
				 history->sampled.count, filter->pid,
				 filter->cgroup ? " in that cgroup" : "");
	if (filter->cgroup)
		(void)filter_log_no_cgroup(filter->cgroup, " in the snapshots that were read");
	return 0;
}

static int run(const struct options *options)
{
	AUTO(history_delete) struct history *history = history_new(&options->query);
	const char *source = options->operands[0];
	int err = options_check_table(options);

	if (!err)
		err = history ? output_file_check(options->output) : -ENOMEM;
	if (!err)
		err = show_check_output(options, source);
	if (!err)
		err = history_read(history, source, options);
	if (err)
		return err == -ENOMEM ? log_errno(err, "cannot go through %s", source) : err;
	return check_matches(history) ?: write_result(options, render, history);
}

const struct command history_command = {
	.name = "history",
	.summary = "List a recording's snapshots, and rank what grows across them",
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.operand_kind = VALUE_FILE,
	.options = OPTION(TERSE) | OPTION(VERBOSE) | FILTERS | OPTION(CMDLINE) | OPTION(TOP) |
		   OPTION(FORMAT) | OPTION(TABLE) | OPTION(BYTES) | OPTION(OUTPUT) | OPTION(SINCE) |
		   OPTION(UNTIL),
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV) | FORMAT(HTML),
	.tables = tables,
	.option_help = { [OPTION_VERBOSE] = "List every snapshot, and all that grew",
			 [OPTION_TOP] = "Rank only the first N" },
	.examples = "  memacct history night.db                 What grew overnight?\n"
		    "  memacct history night.db@480             The same, up to snapshot 480\n"
		    "  memacct history night.db --cgroup /db    What its limit should be\n"
		    "  memacct history night.db --since 2h      The last two hours\n"
		    "  memacct history reports/                 The JSON files of record --dir\n"
		    "  memacct history night.db --format csv    The totals, for a spreadsheet\n",
	.run = run,
};
