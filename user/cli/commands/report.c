// SPDX-License-Identifier: MIT
/* `memacct report`: one snapshot, after tracing for a while if asked. */
#include "cli/command.h"
#include "cli/commands/report_kill.h"
#include "cli/fail_on.h"
#include "cli/option_rules.h"
#include "cli/show_snapshot.h"
#include "model/trim.h"
#include "output/format/csv.h"
#include "output/html/html.h"
#include "output/metrics/prometheus.h"
#include "output/report/report.h"
#include "store/store.h"

/* The table that CSV holds. */
static enum table chosen_table(const struct options *options)
{
	const enum table table = options_table(options);
	const bool verbose = options->given & OPTION(VERBOSE) && !(options->given & OPTION(TABLE));

	return verbose && table == TABLE_PROCESSES ? TABLE_MAPPINGS : table;
}

static const struct row_type *sorted_type(const struct options *options)
{
	const enum table table = chosen_table(options);

	return table_type(table == TABLE_MAPPINGS ? TABLE_PROCESSES : table);
}

static bool sorts_by_trace(const struct options *options)
{
	const char *sort = options->query.sort;
	const struct column *column = sort ? column_find(sorted_type(options), sort) : NULL;

	return column && !column_exists(column, false);
}

static int check_sort(const struct options *options)
{
	int err = options_check_sort(options, sorted_type(options));

	if (!err && sorts_by_trace(options) && !options->from && !show_tracers(options))
		return log_error(ERR_USAGE, "--sort %s needs tracing; %s", options->query.sort,
				 options->duration_ns ? "drop --trace none" : "add --duration 10s");
	return err;
}

static int check_options(const struct options *options)
{
	if (options->from && options->given & (OPTION(DURATION) | OPTION(TRACE)))
		return log_error(
			ERR_USAGE,
			"--from shows what was stored, and cannot be combined with --duration or --trace");
	if (options->source == CHOOSE_PROC && options->duration_ns)
		return log_error(ERR_USAGE, "--duration traces, which needs --source bpf");
	if (options->trace && !options->duration_ns)
		return log_error(ERR_USAGE,
				 "--trace needs a time to trace for; add --duration 10s");
	if (options->format == FORMAT_PROMETHEUS &&
	    options->given & (FILTERS | OPTION(BY) | OPTION(SORT) | OPTION(TOP)))
		return log_error(
			ERR_USAGE,
			"metrics are of the whole machine; drop the filters, --by, --sort and --top");
	return options_check_table(options) ?: check_sort(options);
}

static int render(FILE *out, const struct style *style, const struct view *view,
		  const struct options *options)
{
	const enum table table = chosen_table(options);

	if (options->format == FORMAT_TEXT)
		return report_write_text(out, style, view);
	if (options->format == FORMAT_JSON)
		return report_write_json(out, view);
	if (options->format == FORMAT_HTML)
		return html_write_report(out, view);
	if (options->format == FORMAT_PROMETHEUS)
		return prometheus_write(out, view->snapshot);
	if (table == TABLE_MAPPINGS)
		csv_write_children(out, &view->tables[TABLE_PROCESSES], view->snapshot->traced);
	else
		csv_write_rows(out, &view->tables[table], view->snapshot->traced);
	return 0;
}

/* A filter cannot tell whose the summed holdings are. */
static void explain(const struct options *options, const struct snapshot *snapshot)
{
	if (snapshot->trimmed && snapshot->holdings.count > TRIM_ROWS && options->given & FILTERS)
		log_message("%s has only the %d largest holdings; record -v keeps all",
			    options->from, TRIM_ROWS);
}

/* Any option that shapes a report asks for the report that holds the kill. */
static bool wants_story(const struct options *options)
{
	const uint64_t plain = OPTION(FROM) | OPTION(FORMAT) | OPTION(TERSE) | OPTION(BYTES) |
			       OPTION(OUTPUT) | OPTION(DEBUG) | OPTION(CGROUP);

	return options->from && store_names_kill(options->from) && options->format == FORMAT_TEXT &&
	       !(options->given & ~plain);
}

static int run(const struct options *options)
{
	const bool verbose = options->given & OPTION(VERBOSE);
	const struct show_request request = {
		.live.verbose = verbose || chosen_table(options) == TABLE_MAPPINGS,
		.live.every_file = verbose,
		.live.deep = options->given & OPTION(DEEP),
		.sorts_by_trace = sorts_by_trace(options),
		.explain = explain,
	};
	int err = check_options(options) ?: fail_on_check(options->fail_on);

	if (!err && wants_story(options)) {
		err = report_kill(options);
		if (err <= 0)
			return err;
		log_message(
			"the version that recorded this kill kept no details; this is the report after it");
		err = 0;
	}
	return err ? err : show_snapshot(options, &request, render);
}

static void offer(const struct options *options, enum option_id id, struct choices *out)
{
	if (id == OPTION_SORT)
		choices_add_columns(out, sorted_type(options));
}

const struct command report_command = {
	.name = "report",
	.summary = "Account for every page of this machine's memory",
	.options = OPTION(TERSE) | OPTION(VERBOSE) | FILTERS | OPTION(CMDLINE) | OPTION(BY) |
		   OPTION(SORT) | OPTION(TOP) | OPTION(FORMAT) | OPTION(TABLE) | OPTION(BYTES) |
		   OPTION(OUTPUT) | OPTION(FROM) | OPTION(DURATION) | OPTION(TRACE) |
		   OPTION(MAX_MEMORY) | OPTION(THREADS) | OPTION(FAIL_ON) | OPTION(SOURCE) |
		   OPTION(DEEP),
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV) | FORMAT(PROMETHEUS) | FORMAT(HTML),
	.columns = &process_rows,
	.examples =
		"  memacct                              Is memory short, and where is it?\n"
		"  memacct --by comm --top 20           The 20 largest programs\n"
		"  memacct --by cgroup                  Cgroups against their limits\n"
		"  memacct --cgroup shop/web            One pod, container or unit\n"
		"  memacct -v --pid 812                 Every mapping of one process\n"
		"  memacct --duration 10s --sort pages  Who is allocating right now?\n"
		"  memacct --deep                       Which driver has the unaccounted memory?\n"
		"  memacct --format json -o now.json    Everything, for a script\n"
		"  memacct --from night.db@oom          The last OOM kill of a recording\n"
		"  memacct --from vmcore                Where was the memory at the panic?\n"
		"  memacct --format csv --table lines   The balance sheet, for a spreadsheet\n",
	.offer = offer,
	.run = run,
};
