// SPDX-License-Identifier: MIT
/* The page of a diff. */
#include "analysis/diff_holdings.h"
#include "base/cleanup.h"
#include "model/cgroup_label.h"
#include "output/html/holdings.h"
#include "output/html/html.h"
#include "output/html/labels.h"
#include "output/html/page.h"
#include "output/html/table.h"

#define NAMED_FROM_BYTES (1 << 20)
#define OWNER_CHANGES "weighted held swap unique page_tables"
#define CGROUP_CHANGES "usage working_set anon file shmem kernel sock swap"
#define STATES                                                                                     \
	"The state is both for what each snapshot has, new for what only the second has, and gone for what only the first has."

struct mover {
	const struct process *process;
	int64_t bytes; /* how far it went in its direction */
};

/* The process that changed most in the direction of `sign`. */
static struct mover find_mover(const struct diff_rows *table, int sign)
{
	struct mover most = { 0 };

	for (size_t i = 0; i < table->rows.count; i++) {
		const struct process *row = row_at(&table->type, &table->rows, i);
		const int64_t bytes = value_add(diff_change(&table->type, row)->bytes,
						row->held == UNKNOWN ? 0 : row->held);

		if (bytes != UNKNOWN && bytes * sign > most.bytes)
			most = (struct mover){ row, bytes * sign };
	}
	return most;
}

/* What is in use in all says little here, as page cache gives way to a process that grows. */
static void write_culprit(FILE *out, const struct diff *diff)
{
	const struct diff_rows *table = &diff->tables[TABLE_PROCESSES];
	const struct mover riser = find_mover(table, 1), faller = find_mover(table, -1);
	const bool grew = riser.bytes >= faller.bytes;
	const struct mover most = grew ? riser : faller;
	AUTO(names_free) struct names names = { 0 };
	const struct process *process = most.process;
	const struct change *change;

	if (!process || most.bytes < NAMED_FROM_BYTES)
		return;
	change = diff_change(&table->type, process);
	html_print(
		out, " Of the processes, <strong>%s</strong> %s most, by %s%s%s.",
		process_label(&names,
			      names_format(&names, "%s (%ld)", process->comm ?: "?", process->pid),
			      process->cgroup, &process->named, NULL),
		grew ? "grew" : "shrank", change->measure ? "~" : "", html_size(most.bytes).text,
		change->presence == PRESENCE_GONE ? ", as it ended" : "");
}

static void write_figures(FILE *out, const struct diff *diff)
{
	html_print(out, "<dl class=figures>");
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		html_write_figure(
			out, total_names[total],
			html_change(value_subtract(sheet_total(&diff->after->sheet, total),
						   sheet_total(&diff->before->sheet, total)))
				.text,
			"");
	html_write_figure(out, "available", html_change(diff->system.available).text, "");
	html_print(out, "</dl>\n");
}

static void write_headline(FILE *out, const struct diff *diff)
{
	const int64_t used = value_subtract(html_bytes_in_use(&diff->after->sheet),
					    html_bytes_in_use(&diff->before->sheet));
	enum line most = LINE_PROCESS_ANON;

	for (enum line line = 0; line < LINE_COUNT; line++)
		if (line_infos[line].total != TOTAL_FREE && diff->sheet.lines[line] != UNKNOWN &&
		    (diff->sheet.lines[most] == UNKNOWN ||
		     labs(diff->sheet.lines[line]) > labs(diff->sheet.lines[most])))
			most = line;
	html_print(out, "<p id=verdict class=note><strong>Memory in use: %s.</strong>",
		   used ? html_change(used).text : "no change");
	if (diff->sheet.lines[most])
		html_print(out, " The largest change is in %s, %s.", line_infos[most].name,
			   html_change(diff->sheet.lines[most]).text);
	write_culprit(out, diff);
	html_print(out, "</p>\n");
}

static bool has_changed(const struct row_type *type, const void *row)
{
	const struct change *change = diff_change(type, row);

	if (change->presence != PRESENCE_BOTH || change->before == UNKNOWN ||
	    change->after == UNKNOWN)
		return true;
	/* The columns of the change itself come last. */
	for (const struct column *column = type->columns.items;
	     (const char *)row + column->offset < (const char *)change; column++)
		if ((column->type == COLUMN_BYTES || column->type == COLUMN_TALLY) &&
		    column_is_known(column, row) && COLUMN_FIELD(int64_t, column, row))
			return true;
	return false;
}

static int select_changed(struct selection *changed, const struct selection *all)
{
	changed->type = all->type;
	ARRAY_FOR_EACH(row, &all->rows)
		if (has_changed(all->type, *row) && selection_add(changed, *row))
			return -ENOMEM;
	/* Rows beyond --top may have changed too. */
	if (changed->rows.count == all->rows.count)
		changed->matched = all->matched;
	return 0;
}

static int select_holdings(const struct diff *diff, struct html_holdings *rows)
{
	AUTO(holding_groups_free) struct holding_groups groups = { 0 };
	int err = diff_group_holdings(diff, true, &groups);

	for (size_t i = 0; i < MIN(groups.list.count, HTML_MAX_ROWS) && !err; i++) {
		const struct holding_group *group = &groups.list.items[i];
		const struct change *change = diff_group_change(diff, group);
		struct html_holding *row =
			html_holdings_add(rows, diff_snapshot_of(diff, change), group);
		const bool alone = group->bytes == group->largest.bytes;

		if (!row)
			return -ENOMEM;
		row->bytes = diff_group_bytes(group);
		row->state = change->state;
		row->before = alone || change->presence == PRESENCE_NEW ? change->before : UNKNOWN;
		row->after = alone || change->presence == PRESENCE_GONE ? change->after : UNKNOWN;
		if (change->presence == PRESENCE_NEW)
			row->after = group->bytes;
		if (change->presence == PRESENCE_GONE)
			row->before = group->bytes;
	}
	if (!err)
		err = html_holdings_select(rows, diff->query.top);
	rows->selection.matched = groups.list.count;
	return err;
}

static void write_tables(FILE *out, const struct selection changed[TABLE_COUNT],
			 const struct html_holdings *holdings, const char *sort)
{
	const struct html_table tables[] = {
		{ .selection = &changed[TABLE_LINES],
		  .heading = "Lines",
		  .hint = "Every table lists only what changed, largest change first.",
		  .columns = "line bytes before after meaning",
		  .bar = "bytes",
		  .changes = "bytes" },
		{ .selection = &changed[TABLE_GROUPS],
		  .heading = "Groups",
		  .hint = STATES,
		  .columns = "name weighted state " OWNER_CHANGES " before after",
		  .bar = "weighted",
		  .changes = OWNER_CHANGES },
		{ .selection = &changed[TABLE_PROCESSES],
		  .heading = "Processes",
		  .hint = "Before and after are weighted sizes. " STATES,
		  .columns = "pid comm weighted held state " OWNER_CHANGES " before after cmdline",
		  .label = { "in", html_process_home, 2 },
		  .bar = "weighted",
		  .changes = OWNER_CHANGES },
		{ .selection = &holdings->selection,
		  .heading = "Holdings",
		  .hint = "Memory that no process maps. " STATES
			  " Entered and left mean that the other snapshot kept only its largest holdings, and not this one.",
		  .columns = "name bytes holder state before after cgroup line",
		  .bar = "bytes",
		  .changes = "bytes" },
		{ .selection = &changed[TABLE_CGROUPS],
		  .heading = "Cgroups",
		  .hint = "Sizes include descendants. Before and after are usage. " STATES
			  " A recreated cgroup was removed, and made again with the same path.",
		  .columns = "usage state oom_kills " CGROUP_CHANGES " before after",
		  .label = { "cgroup", html_cgroup_label, 0 },
		  .bar = "usage",
		  .changes = CGROUP_CHANGES },
	};

	html_write_tables(out, tables, ARRAY_SIZE(tables), sort);
}

int html_write_diff(FILE *out, const struct diff *diff)
{
	struct selection changed[TABLE_COUNT] = { 0 };
	AUTO(html_holdings_free) struct html_holdings holdings = { .type.name = "holdings" };
	int err = select_holdings(diff, &holdings);

	html_begin_page(out, "diff", diff->after->host);
	html_print(out, "From %s", html_time(diff->before->time_ns).text);
	if (diff->other_host)
		html_print(out, " on %s", diff->before->host);
	html_print(out, " to %s", html_time(diff->after->time_ns).text);
	html_end_header(out);
	write_headline(out, diff);
	write_figures(out, diff);
	ARRAY_FOR_EACH(note, &diff->notes)
		html_print(out, "<p class='note warning'>%s</p>\n", *note);
	for (enum table table = 0; table < TABLE_COUNT && !err; table++)
		err = select_changed(&changed[table], &diff->tables[table].selection);
	if (!err)
		write_tables(out, changed, &holdings, diff->query.sort);
	html_end_page(out);
	for (enum table table = 0; table < TABLE_COUNT; table++)
		selection_free(&changed[table]);
	return err;
}
