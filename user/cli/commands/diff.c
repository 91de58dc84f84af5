// SPDX-License-Identifier: MIT
/* `memacct diff`: what grew and shrank between two stored snapshots. */
#include "output/diff.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "cli/command.h"
#include "cli/write_result.h"
#include "sinks/output_file.h"
#include "cli/option_rules.h"
#include "cli/show_snapshot.h"
#include "cli/filter_check.h"
#include "analysis/diff_table.h"
#include "output/format/csv.h"
#include "output/html/html.h"

static int check_table(const struct options *options)
{
	const enum table table = options_table(options);

	ARRAY_FOR_EACH(compared, &diff_tables)
		if (compared->table == table)
			return options_check_table(options);
	return log_error(ERR_USAGE, "--table: a diff has no %s", table_type(table)->name);
}

/* Where several tables are written, the column of any will do. */
static int check_sort(const struct options *options, const struct diff *diff)
{
	const struct row_type *type = &diff->tables[options_table(options)].type;
	const char *sort = options->query.sort;

	if (!sort)
		return 0;
	if (options->format != FORMAT_CSV && options->query.by == BY_PROCESS)
		for (enum table table = TABLE_FIRST_LIST; table < TABLE_COUNT; table++)
			if (!column_find(type, sort) &&
			    column_find(&diff->tables[table].type, sort))
				type = &diff->tables[table].type;
	if (column_find(type, sort) && !column_exists(column_find(type, sort), diff->traced))
		return log_error(ERR_USAGE, "--sort %s needs A and B from one run of the tracers",
				 sort);
	return options_check_sort(options, type);
}

static int check_matches(const struct diff *diff)
{
	const struct filter *filter = &diff->query.filter;

	if (diff->tables[TABLE_PROCESSES].selection.matched)
		return 0;
	if (filter_picks_processes(filter) && !filter_only_pid(filter))
		return filter_log_unmatched(filter, " in either snapshot");
	if (filter->pid)
		return log_error(-ESRCH, "neither snapshot has a process with pid %" PRId64 "%s",
				 filter->pid, filter->cgroup ? " in that cgroup" : "");
	if (filter->cgroup && !diff->tables[TABLE_CGROUPS].selection.matched)
		(void)filter_log_no_cgroup(filter->cgroup, " in either snapshot");
	else if (filter->cgroup)
		(void)filter_log_empty_cgroup(filter->cgroup, " in either snapshot");
	return 0;
}

static int render(FILE *out, const struct style *style, const void *data,
		  const struct options *options)
{
	const struct diff *diff = data;

	if (options->format == FORMAT_TEXT)
		return diff_write_text(out, style, diff, options->given & OPTION(VERBOSE));
	if (options->format == FORMAT_JSON)
		return diff_write_json(out, diff);
	if (options->format == FORMAT_HTML)
		return html_write_diff(out, diff);
	/* A table has no room for them. */
	ARRAY_FOR_EACH(note, &diff->notes)
		log_message("%s", *note);
	csv_write_rows(out, &diff->tables[options_table(options)].selection, diff->traced);
	return 0;
}

static int run(const struct options *options)
{
	const struct collector_request request = { 0 };
	AUTO(snapshot_free) struct snapshot *before = NULL;
	AUTO(snapshot_free) struct snapshot *after = NULL;
	AUTO(diff_free) struct diff *diff = NULL;
	int err = check_table(options) ?: output_file_check(options->output);

	for (size_t i = 0; !err && i < options->operand_count; i++)
		err = show_check_output(options, options->operands[i]);
	if (!err)
		err = show_read(options, options->operands[0], &request, &before);
	if (!err)
		err = show_read(options, options->operands[1], &request, &after);
	if (err)
		return err;
	err = diff_new(before, after, &options->query, &diff);
	if (err)
		return log_errno(err, "cannot compare the snapshots");
	err = check_sort(options, diff) ?: check_matches(diff);
	return err ? err : write_result(options, render, diff);
}

static void offer(const struct options *options, enum option_id id, struct choices *out)
{
	if (id == OPTION_SORT)
		choices_add_columns(out, table_type(options_table(options)));
	if (id == OPTION_TABLE)
		ARRAY_FOR_EACH(compared, &diff_tables)
			choices_add(out, table_type(compared->table)->name, NULL, 0);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Show what grew and shrank between two reports, snapshots or dumps",
	.operands = "A B",
	.min_operands = 2,
	.max_operands = 2,
	.operand_kind = VALUE_FILE,
	.options = OPTION(TERSE) | OPTION(VERBOSE) | FILTERS | OPTION(CMDLINE) | OPTION(BY) |
		   OPTION(SORT) | OPTION(TOP) | OPTION(FORMAT) | OPTION(TABLE) | OPTION(BYTES) |
		   OPTION(OUTPUT),
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV) | FORMAT(HTML),
	.option_help = { [OPTION_VERBOSE] = "List everything that changed",
			 [OPTION_SORT] = "Order by the size of the change in this column" },
	.columns = &process_rows,
	.examples = "  memacct diff old.json new.json          Two saved reports\n"
		    "  memacct diff night.db@1 night.db        A recording's first and last\n"
		    "  memacct diff night.db@-61 night.db      The last 60 intervals\n"
		    "  memacct diff a.json b.json --by comm    By program, also across a reboot\n"
		    "  memacct diff a.json b.json --sort swap  Who went to swap?\n",
	.offer = offer,
	.run = run,
};
