// SPDX-License-Identifier: MIT
/* The page of a diff. */
#include "output/html/html.h"
#include "output/html/page.h"
#include "output/html/table.h"

#define OWNER_CHANGES "weighted unique swap page_tables held"
#define CGROUP_CHANGES "usage working_set anon file shmem kernel sock swap"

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

static void write_tables(FILE *out, const struct selection changed[TABLE_COUNT], const char *sort)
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
		  .columns = "name state " OWNER_CHANGES " before after",
		  .bar = "weighted",
		  .changes = OWNER_CHANGES },
		{ .selection = &changed[TABLE_PROCESSES],
		  .heading = "Processes",
		  .hint = "Before and after are weighted sizes.",
		  .columns = "pid comm state " OWNER_CHANGES " before after cgroup",
		  .bar = "weighted",
		  .changes = OWNER_CHANGES },
		{ .selection = &changed[TABLE_HOLDINGS],
		  .heading = "Holdings",
		  .hint = "Memory that no process maps.",
		  .columns = "name state bytes before after line pids",
		  .bar = "bytes",
		  .changes = "bytes" },
		{ .selection = &changed[TABLE_CGROUPS],
		  .heading = "Cgroups",
		  .hint = "Sizes include descendants. Before and after are usage.",
		  .columns = "path state " CGROUP_CHANGES " oom_kills before after",
		  .bar = "usage",
		  .changes = CGROUP_CHANGES },
	};

	html_write_tables(out, tables, ARRAY_SIZE(tables), sort);
}

int html_write_diff(FILE *out, const struct diff *diff)
{
	struct selection changed[TABLE_COUNT] = { 0 };
	int err = 0;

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
		write_tables(out, changed, diff->query.sort);
	html_end_page(out);
	for (enum table table = 0; table < TABLE_COUNT; table++)
		selection_free(&changed[table]);
	return err;
}
