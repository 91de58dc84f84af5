// SPDX-License-Identifier: MIT
/* `memacct report`: one snapshot, after tracing for a while if asked. */
#include "cli/command.h"
#include "cli/source.h"
#include "output/csv.h"
#include "output/report.h"

/* The table that CSV holds. */
static enum table chosen_table(const struct options *options)
{
	if (options->given & OPTION(TABLE))
		return options->table;
	if (options->query.by == BY_CGROUP)
		return TABLE_CGROUPS;
	if (options->query.by != BY_PROCESS)
		return TABLE_GROUPS;
	return options->given & OPTION(VERBOSE) ? TABLE_MAPPINGS : TABLE_PROCESSES;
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
	if (!column_exists(column, source_tracers(options)))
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

static int render(FILE *out, const struct style *style, const struct view *view,
		  const struct options *options)
{
	const enum table table = chosen_table(options);

	if (options->format == FORMAT_TEXT)
		return report_write_text(out, style, view);
	if (options->format == FORMAT_JSON)
		return report_write_json(out, view);
	if (table == TABLE_MAPPINGS)
		csv_write_children(out, &view->tables[TABLE_PROCESSES], view->snapshot->traced);
	else
		csv_write_rows(out, &view->tables[table], view->snapshot->traced);
	return 0;
}

static int run(const struct options *options)
{
	const struct collector_request request = {
		.verbose =
			options->given & OPTION(VERBOSE) || chosen_table(options) == TABLE_MAPPINGS,
		.every_file = options->given & OPTION(VERBOSE),
	};
	int err = check_options(options);

	return err ? err : source_show(options, &request, render);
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
		    "  memacct --by cgroup                  Cgroups against their limits\n"
		    "  memacct -v --pid 812                 Every mapping of one process\n"
		    "  memacct --duration 10s --sort pages  Who is allocating right now?\n"
		    "  memacct --format json -o now.json    Everything, for a script\n"
		    "  memacct --format csv --table lines   The balance sheet, for a spreadsheet\n",
	.run = run,
};
