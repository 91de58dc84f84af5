// SPDX-License-Identifier: MIT
/* The page of a report. */
#include <string.h>

#include "base/cleanup.h"
#include "analysis/verdict.h"
#include "analysis/crowds.h"
#include "output/html/holdings.h"
#include "output/html/html.h"
#include "output/html/labels.h"
#include "output/html/page.h"
#include "output/html/table.h"
#include "output/html/treemap.h"
#include "output/report/text_sections.h"

#define OWNER_COLUMNS "weighted held unique swap shared page_tables virtual"
#define CGROUP_COLUMNS "usage limit working_set oom_kills anon file shmem kernel sock swap pressure"
#define TRACED_COLUMNS "faults mmaps mapped pages slab"

/* In the words of the text report, whose first line is a headline and the reasons for it. */
static int write_verdict(FILE *out, const struct snapshot *snapshot)
{
	static const char *const looks[] = {
		[VERDICT_UNKNOWN] = "warning",
		[VERDICT_FINE] = "good",
		[VERDICT_TIGHT] = "warning",
		[VERDICT_SHORT] = "alarm",
	};
	AUTO(memory_free) char *words = text_verdict_sentences(snapshot);
	char *reasons = words;

	if (!words)
		return -ENOMEM;
	strsep(&reasons, ".");
	html_print(out, "<p id=verdict class='note %s'><strong>%s.</strong>%s</p>\n",
		   looks[verdict_judge(snapshot).level], words, reasons);
	return 0;
}

static int write_chosen_cgroup(FILE *out, const struct view *view)
{
	AUTO(memory_free) char *words = text_chosen_cgroup_sentences(view);

	if (!words)
		return -ENOMEM;
	if (*words)
		html_print(out, "<p id=chosen class=note>%s</p>\n", words);
	return 0;
}

static void write_figures(FILE *out, const struct snapshot *snapshot)
{
	const struct system *system = &snapshot->system;
	char of_swap[sizeof("of ") + sizeof(struct size_text)];

	(void)snprintf(of_swap, sizeof(of_swap), "of %s", html_size(system->swap_total).text);
	html_print(out, "<dl class=figures>");
	html_write_figure(out, "Physical", html_size(snapshot->sheet.physical).text, "");
	html_write_figure(out, "Available", html_size(system->available).text,
			  style_share(system->available, system->mem_total).text);
	html_write_figure(out, "Reclaimable", html_size(system->reclaimable).text, "");
	if (system->swap_total)
		html_write_figure(out, "Swap used", html_size(system->swap_used).text, of_swap);
	else
		html_write_figure(out, "Swap", "none", "");
	html_write_figure(out, "Pressure", style_percent(system->pressure).text, "");
	html_write_figure(out, "OOM kills", style_count(system->oom_kills).text, "since boot");
	html_print(out, "</dl>\n");
}

static void write_findings(FILE *out, const struct snapshot *snapshot)
{
	ARRAY_FOR_EACH(finding, &snapshot->findings)
		html_print(out, "<p class='note warning finding'>%s</p>\n", finding->text);
	ARRAY_FOR_EACH(check, &snapshot->checks)
		if (!check->agrees)
			html_print(out,
				   "<p class='note warning'>The census measures %s for %s, "
				   "but the kernel counts %s.</p>\n",
				   html_size(check->measured).text, check->name,
				   html_size(check->kernel).text);
	if (snapshot->partial)
		html_print(out,
			   "<p class=note>This report was saved with only some of its rows.</p>\n");
	if (snapshot->sheet.over_accounted > 0)
		html_print(out,
			   "<p class=note>Holders claim %s more than there is, so the totals "
			   "exceed physical memory by that much.</p>\n",
			   html_size(snapshot->sheet.over_accounted).text);
}

static void write_sheet(FILE *out, const struct snapshot *snapshot)
{
	const struct sheet *sheet = &snapshot->sheet;
	int64_t largest_use = 0;

	for (enum line line = 0; line < LINE_COUNT; line++)
		if (line_infos[line].total != TOTAL_FREE)
			largest_use = MAX(largest_use, sheet->lines[line]);
	html_begin_section(
		out, "sheet", "Balance sheet",
		snapshot_is_from(snapshot, SOURCE_PROC) ?
			"From the counters of /proc. What the unknown lines hold is in the remainder." :
			"Every page is in exactly one line.");
	html_print(out, "<div class=totals>\n");
	for (enum total total = 0; total < TOTAL_COUNT; total++) {
		const int64_t bytes = sheet_total(sheet, total);

		html_print(
			out,
			"<table class=%s><thead><tr><th>%s<td>%s<td title='%ld bytes'>%s<tbody>\n",
			total_names[total], total_names[total],
			style_share(bytes, sheet->physical).text, bytes, html_size(bytes).text);
		for (enum line line = 0; line < LINE_COUNT; line++) {
			const struct line_info *info = &line_infos[line];

			if (info->total != total || !sheet->lines[line])
				continue;
			html_print(out, "<tr><th title='%s'>%s<td>", info->meaning,
				   strchr(info->name, '.') + 1);
			if (total != TOTAL_FREE)
				html_write_bar(out, sheet->lines[line], largest_use, false);
			if (sheet->lines[line] == UNKNOWN)
				html_print(out, "<td>?\n");
			else
				html_print(out, "<td title='%ld bytes'>%s%s\n", sheet->lines[line],
					   snapshot_line_is_rough(snapshot, line) ? "~" : "",
					   html_size(sheet->lines[line]).text);
		}
		html_print(out, "</table>\n");
	}
	html_print(out, "</div>\n");
	html_end_section(out);
}

/* The rows that a page orders or gathers in its own way. */
struct own_rows {
	struct selection processes;
	struct html_holdings holdings;
	struct html_holdings each_holding;
};

static void own_rows_free(struct own_rows *rows)
{
	selection_free(&rows->processes);
	html_holdings_free(&rows->holdings);
	html_holdings_free(&rows->each_holding);
}

static int compare_costs(const void *a, const void *b)
{
	const struct process *first = *(const void *const *)a, *second = *(const void *const *)b;

	return COMPARE(process_cost(second), process_cost(first)) ?:
								    COMPARE(first->pid, second->pid);
}

/* By weighted size alone, the process that holds most could be on the last page. */
static int select_processes(const struct view *view, struct selection *rows)
{
	const struct query *query = &view->query;
	int err =
		selection_fill(rows, &process_rows, &view->snapshot->processes.any, &query->filter);

	if (query->sort)
		selection_rank(rows, query->sort, 0);
	else
		ARRAY_SORT(&rows->rows, compare_costs);
	rows->rows.count = MIN(rows->rows.count, query->top ?: SIZE_MAX);
	return err;
}

static int select_holdings(const struct view *view, struct own_rows *rows)
{
	const struct selection *each = &view->tables[TABLE_HOLDINGS];
	AUTO(holding_groups_free) struct holding_groups groups = { 0 };
	int err = holding_groups_of_view(&groups, view);

	for (size_t i = 0; i < MIN(groups.list.count, HTML_MAX_ROWS) && !err; i++)
		if (!html_holdings_add(&rows->holdings, view->snapshot, &groups.list.items[i]))
			err = -ENOMEM;
	for (size_t i = 0;
	     groups.list.count < each->matched && i < MIN(each->rows.count, HTML_MAX_ROWS) && !err;
	     i++) {
		const struct holding_group alone = holding_group_of(each->rows.items[i]);

		if (!html_holdings_add(&rows->each_holding, view->snapshot, &alone))
			err = -ENOMEM;
	}
	if (!err)
		err = html_holdings_select(&rows->holdings, view->query.top) ?:
			      html_holdings_select(&rows->each_holding, 0);
	rows->holdings.selection.matched = groups.list.count;
	rows->each_holding.selection.matched = each->matched;
	return err;
}

static int write_tables(FILE *out, const struct view *view)
{
	const bool traced = view->snapshot->traced;
	AUTO(own_rows_free)
	struct own_rows own = { .holdings.type.name = "holdings",
				.each_holding.type.name = "each_holding" };
	const struct html_table tables[] = {
		{ .selection = &view->tables[TABLE_EVENTS],
		  .heading = "Events",
		  .columns = HTML_EVENT_COLUMNS,
		  .label = { "in", html_event_place, 2 } },
		{ .selection = &view->tables[TABLE_GROUPS],
		  .heading = "Groups",
		  .columns = traced ? "name processes " OWNER_COLUMNS " " TRACED_COLUMNS :
				      "name processes " OWNER_COLUMNS,
		  .bar = "weighted",
		  .changes = "mapped" },
		{ .selection = &own.processes,
		  .heading = "Processes",
		  .hint = "Weighted is the PSS, and held what a process keeps without mapping it. The largest sum of both is first.",
		  .columns = traced ? "pid comm " OWNER_COLUMNS " " TRACED_COLUMNS " user cmdline" :
				      "pid comm " OWNER_COLUMNS " user cmdline",
		  .label = { "in", html_process_home, 2 },
		  .bar = "weighted",
		  .changes = "mapped" },
		{ .selection = &own.holdings.selection,
		  .heading = "Holdings",
		  .hint = "Memory that no process maps, and what keeps it alive. The small ones of a holder are one row.",
		  .columns = "name bytes holder cgroup line",
		  .bar = "bytes" },
		{ .selection = &view->tables[TABLE_CGROUPS],
		  .heading = "Cgroups",
		  .hint = "Sizes include descendants.",
		  .columns = traced ? CGROUP_COLUMNS " faults mmaps peak image" :
				      CGROUP_COLUMNS " image",
		  .label = { "cgroup", html_cgroup_label, 0 },
		  .bar = "usage" },
		{ .selection = &own.each_holding.selection,
		  .heading = "Each holding",
		  .columns = "name bytes holder cgroup line kind",
		  .bar = "bytes" },
		{ .selection = &view->tables[TABLE_CHECKS],
		  .heading = "Checks",
		  .hint = "Figures of the census beside the kernel's own counters.",
		  .columns = "name measured kernel tolerance agrees" },
	};
	int err = select_processes(view, &own.processes) ?: select_holdings(view, &own);

	if (!err)
		html_write_tables(out, tables, ARRAY_SIZE(tables), view->query.sort);
	return err;
}

static void write_blind_spots(FILE *out, const struct snapshot *snapshot)
{
	if (!snapshot->blind_spots.count)
		return;
	html_begin_section(out, "blind_spots", "Blind spots", NULL);
	ARRAY_FOR_EACH(sentence, &snapshot->blind_spots)
		html_print(out, "<p class=note>%s</p>\n", *sentence);
	html_end_section(out);
}

int html_write_report(FILE *out, const struct view *view)
{
	const struct snapshot *snapshot = view->snapshot;
	int err;

	html_begin_page(out, "report", snapshot->host);
	html_print(out, "%s · Linux %s", html_time(snapshot->time_ns).text,
		   snapshot->kernel_release);
	if (snapshot->traced)
		html_print(out, " · traced for %ld ms, %s events lost",
			   lround(snapshot->trace.seconds * 1000),
			   style_count(snapshot->trace.lost).text);
	html_end_header(out);
	err = write_verdict(out, snapshot) ?: write_chosen_cgroup(out, view);
	if (err)
		return err;
	write_figures(out, snapshot);
	write_findings(out, snapshot);
	err = html_write_treemap(out, view);
	if (err)
		return err;
	write_sheet(out, snapshot);
	err = write_tables(out, view);
	write_blind_spots(out, snapshot);
	html_end_page(out);
	return err;
}
