// SPDX-License-Identifier: MIT
/* The page of a diff. */
#include "output/html.h"
#include "output/html/page.h"
#include "output/html/table.h"

#define OWNER_CHANGES "weighted unique swap page_tables held"
#define CGROUP_CHANGES "usage working_set anon file shmem kernel sock swap"

static void write_figures(FILE *out, const struct diff *diff)
{
	html_print(out, "<dl class=figures>");
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		html_write_figure(out, total_names[total],
				  html_change(sheet_total(&diff->sheet, total)).text, "");
	html_write_figure(out, "available", html_change(diff->system.available).text, "");
	html_print(out, "</dl>\n");
}

static void write_headline(FILE *out, const struct diff *diff)
{
	const int64_t used = html_bytes_in_use(&diff->sheet);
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

static void write_tables(FILE *out, const struct diff *diff)
{
	const struct html_table tables[] = {
		{ .selection = &diff->tables[TABLE_LINES].selection,
		  .heading = "Lines",
		  .columns = "line bytes before after meaning",
		  .bar = "bytes",
		  .changes = "bytes" },
		{ .selection = &diff->tables[TABLE_GROUPS].selection,
		  .heading = "Groups",
		  .columns = "name state " OWNER_CHANGES " before after",
		  .bar = "weighted",
		  .changes = OWNER_CHANGES },
		{ .selection = &diff->tables[TABLE_PROCESSES].selection,
		  .heading = "Processes",
		  .columns = "pid comm state " OWNER_CHANGES " before after cgroup",
		  .bar = "weighted",
		  .changes = OWNER_CHANGES },
		{ .selection = &diff->tables[TABLE_HOLDINGS].selection,
		  .heading = "Holdings",
		  .hint = "Memory that no process maps.",
		  .columns = "name state bytes before after line pids",
		  .bar = "bytes",
		  .changes = "bytes" },
		{ .selection = &diff->tables[TABLE_CGROUPS].selection,
		  .heading = "Cgroups",
		  .hint = "Sizes include descendants.",
		  .columns = "path state " CGROUP_CHANGES " oom_kills before after",
		  .bar = "usage",
		  .changes = CGROUP_CHANGES },
	};

	html_write_tables(out, tables, ARRAY_SIZE(tables), diff->query.sort);
}

int html_write_diff(FILE *out, const struct diff *diff)
{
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
	write_tables(out, diff);
	html_end_page(out);
	return 0;
}
