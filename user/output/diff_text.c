// SPDX-License-Identifier: MIT
/* A diff for people: a summary, the sheet, and the largest changes of each table. */
#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "analysis/diff_holdings.h"
#include "analysis/diff_table.h"
#include "output/format/change_text.h"
#include "output/diff.h"
#include "output/format/paragraph.h"
#include "output/format/text_grid.h"
#include "output/report/text_sections.h"

#define OVERVIEW_LINES 4
#define ASKED_FOR_ROWS 15
#define MAX_EXTRAS 3

struct printout {
	FILE *out;
	const struct style *style;
	const struct diff *diff;
	bool all;
	size_t limit; /* of rows in a table */
	bool cut;
};

static void write_movement(struct paragraph *text, const char *what, int64_t change, int64_t now)
{
	if (change && change != UNKNOWN)
		paragraph_words(text, "%s %s by %s to %s.", what, change > 0 ? "rose" : "fell",
				style_size(text->style, llabs(change)).text,
				style_size(text->style, now).text);
}

static void write_summary(const struct printout *printout)
{
	const struct diff *diff = printout->diff;
	const struct snapshot *a = diff->before, *b = diff->after;
	struct paragraph text = { .out = printout->out, .style = printout->style, .indent = 2 };
	enum line largest = 0;

	paragraph_words(&text, "From %s to %s UTC (%s) on %s.", change_time(a->time_ns).text,
			change_time(b->time_ns).text, change_span(b->time_ns - a->time_ns).text,
			diff->other_host ? "two machines" :
			b->host		 ?:
					   "?");
	for (enum line line = 0; line < LINE_COUNT; line++)
		if (line_infos[line].total != TOTAL_FREE &&
		    diff->sheet.lines[line] > diff->sheet.lines[largest])
			largest = line;
	if (diff->sheet.lines[largest] > 0)
		paragraph_words(&text, "%s grew most, by %s.", line_infos[largest].name,
				style_size(printout->style, diff->sheet.lines[largest]).text);
	else
		paragraph_words(&text, "No line in use grew.");
	write_movement(&text, "Available memory", diff->system.available, b->system.available);
	write_movement(&text, "Swap in use", diff->system.swap_used, b->system.swap_used);
	if (diff->system.oom_kills && diff->system.oom_kills != UNKNOWN)
		paragraph_words(&text, "OOM kills in between: %lld.",
				llabs(diff->system.oom_kills));
	paragraph_end(&text);

	ARRAY_FOR_EACH(note, &diff->notes) {
		text = paragraph_begin(printout->out, printout->style, COLOUR_WARNING, "Note:");
		paragraph_words(&text, "%s", *note);
		paragraph_end(&text);
	}
}

static void write_lines(const struct printout *printout, const char *total, size_t column)
{
	struct paragraph text = { printout->out, printout->style, column + 1, column };
	const struct sheet_row *changed[LINE_COUNT];
	size_t count = 0, shown;

	ARRAY_FOR_EACH(row, &printout->diff->tables[TABLE_LINES].selection.rows) {
		const struct sheet_row *line = *row;

		if (line->bytes && line->bytes != UNKNOWN && strcmp(line->total, total) == 0)
			changed[count++] = line;
	}
	shown = printout->all ? count : MIN(count, OVERVIEW_LINES);
	for (size_t i = 0; i < shown; i++)
		paragraph_phrase(&text, "%s %s%s", strchr(changed[i]->name, '.') + 1,
				 change_size(printout->style, changed[i]->bytes, false).text,
				 i + 1 < count ? "," : "");
	if (shown < count)
		paragraph_phrase(&text, "%zu more", count - shown);
	paragraph_end(&text);
}

static void write_sheet(const struct printout *printout)
{
	const struct selection *totals = &printout->diff->tables[TABLE_TOTALS].selection;
	const struct style *style = printout->style;
	const int width =
		style->exact_bytes ? (int)strlen("+1099511627776") : (int)strlen("CHANGE");

	(void)fprintf(printout->out, "\n%s%*s %*s %*s TOTAL       LINES%s\n",
		      style_colour(style, COLOUR_BOLD), width, "CHANGE", width, "BEFORE", width,
		      "AFTER", style_colour(style, COLOUR_NONE));
	for (size_t i = 0; i < totals->rows.count; i++) {
		const struct sheet_row *total = totals->rows.items[i];
		const struct change *change = diff_change(totals->type, total);
		const bool has_lines = i > 0 && i <= TOTAL_COUNT;
		int column;

		if (!has_lines && !total->bytes)
			continue;
		column = fprintf(printout->out, "%*s %*s %*s %-11s", width,
				 change_size(style, total->bytes, false).text, width,
				 style_short_size(style, change->before).text, width,
				 style_short_size(style, change->after).text, total->name);
		write_lines(printout, total->name, MAX(column, 0));
	}
}

static void add_change(struct text_grid *grid, const struct change *change, int64_t bytes,
		       bool estimated)
{
	const struct style *style = grid->style;

	text_grid_cell(grid, change_size(style, bytes, estimated || change->margin).text);
	text_grid_cell(grid, change->presence == PRESENCE_NEW ?
				     "new" :
				     style_short_size(style, change->before).text);
	text_grid_cell(grid, change->presence == PRESENCE_GONE ?
				     "gone" :
				     style_short_size(style, change->after).text);
}

static bool is_figure(const struct column *column)
{
	return column->type == COLUMN_BYTES || column->type == COLUMN_TALLY ||
	       column->type == COLUMN_REAL;
}

static bool has_changed(const struct column *column, const void *row)
{
	if (!is_figure(column) || !column_is_known(column, row))
		return false;
	return column->type == COLUMN_REAL ? COLUMN_FIELD(double, column, row) != 0 :
					     COLUMN_FIELD(int64_t, column, row) != 0;
}

static void add_extra(struct text_grid *grid, const struct row_type *type,
		      const struct column *column, const void *row)
{
	struct column_text storage;

	if (!column_applies(type, column, row))
		text_grid_cell(grid, "-");
	else if (column->type == COLUMN_BYTES)
		text_grid_cell(grid, change_size(grid->style, COLUMN_FIELD(int64_t, column, row),
						 column_is_estimate(type, column, row))
					     .text);
	else
		text_grid_name(grid, column_format(column, row, &storage) ?: "?");
}

/* The columns beside the ranking figure: what it leaves out or is made of, and that of --sort. */
static size_t choose_extras(const struct printout *printout, const struct diff_table *compared,
			    const struct column *extras[MAX_EXTRAS + 1])
{
	static const char *const names[TABLE_COUNT][MAX_EXTRAS] = {
		[TABLE_PROCESSES] = { "swap", "held" },
		[TABLE_GROUPS] = { "swap", "held", "processes" },
		[TABLE_CGROUPS] = { "anon", "file", "kernel" },
	};
	const struct row_type *type = table_type(compared->table);
	const char *const *name = names[compared->table];
	const char *sort = printout->diff->query.sort;
	const struct column *sorted = sort ? column_find(type, sort) : NULL;
	size_t count = 0;

	if (sorted && sorted != column_named(type, compared->figure))
		extras[count++] = sorted;
	for (size_t i = 0; i < MAX_EXTRAS && name[i]; i++)
		if (column_named(type, name[i]) != sorted)
			extras[count++] = column_named(type, name[i]);
	return count;
}

/* An overview names the cgroup that changed, and not each of its ancestors as well. */
static bool is_explained(const struct printout *printout, const struct cgroup *outer)
{
	const struct diff_rows *table = &printout->diff->tables[TABLE_CGROUPS];

	if (printout->all || printout->diff->query.top || printout->diff->query.sort)
		return false;
	for (size_t i = 0; i < table->rows.count; i++) {
		const struct cgroup *inner = row_at(&table->type, &table->rows, i);

		if (cgroup_change_explains(inner->path, inner->usage, outer->path, outer->usage))
			return true;
	}
	return false;
}

static const char *heading_of(const struct printout *printout, const struct diff_table *compared)
{
	return compared->table == TABLE_GROUPS ? grouping_names[printout->diff->query.by] :
						 compared->noun;
}

static int write_table(struct printout *printout, const struct diff_table *compared)
{
	const struct selection *rows = &printout->diff->tables[compared->table].selection;
	const struct column *figure = column_named(rows->type, compared->figure);
	const struct column *extras[MAX_EXTRAS + 1];
	const size_t extra_count = choose_extras(printout, compared, extras);
	AUTO(names_free) struct names names = { 0 };
	struct text_grid grid = text_grid_begin(printout->out, printout->style);

	text_grid_figures(&grid, "change");
	text_grid_figures(&grid, "before");
	text_grid_figures(&grid, "after");
	for (size_t i = 0; i < extra_count; i++)
		text_grid_figures(&grid, extras[i]->name);
	text_grid_words(&grid, heading_of(printout, compared));
	ARRAY_FOR_EACH(row, &rows->rows) {
		const struct change *change = diff_change(rows->type, *row);
		bool changed = change->bytes != 0;

		for (size_t i = 0; i < extra_count; i++)
			changed |= has_changed(extras[i], *row);
		if (!changed || (compared->table == TABLE_CGROUPS && is_explained(printout, *row)))
			continue;
		if (grid.rows == printout->limit) {
			printout->cut = true;
			break;
		}
		add_change(&grid, change, change->bytes,
			   change->measure || column_is_estimate(rows->type, figure, *row));
		for (size_t i = 0; i < extra_count; i++)
			add_extra(&grid, rows->type, extras[i], *row);
		text_grid_name(&grid,
			       diff_table_label(compared, &names,
						diff_snapshot_of(printout->diff, change), *row));
	}
	return text_grid_end(&grid) ?: names.exhausted ? -ENOMEM : 0;
}

static const char *describe_state(struct names *names, const struct style *style,
				  const struct holding_group *group, const struct change *change)
{
	const bool alone = group->bytes == group->largest.bytes;
	const char *when = change->presence == PRESENCE_ENTERED ? "was" : "now";

	if (change->presence == PRESENCE_BOTH && alone)
		return names_format(names, "now %s", style_short_size(style, change->after).text);
	if (change->presence == PRESENCE_BOTH)
		return group->largest.holding->bytes > 0 ? "grew" : "shrank";
	if (change->presence != PRESENCE_ENTERED && change->presence != PRESENCE_LEFT)
		return change->state;
	if (change->margin == UNKNOWN)
		return names_format(names, "%s ?", when);
	if (!alone)
		return names_format(names, "%s small", when);
	return names_format(names, "%s <=%s", when, style_short_size(style, change->margin).text);
}

static void add_group(const struct printout *printout, struct text_grid *grid, struct names *names,
		      const struct holding_group *group)
{
	const struct holding *holding = group->largest.holding;
	const struct change *change = diff_group_change(printout->diff, group);
	const char *whose =
		holding_group_whose(names, diff_snapshot_of(printout->diff, change), group);

	text_grid_cell(
		grid, change_size(printout->style, diff_group_bytes(group), group->estimated).text);
	text_grid_cell(grid, describe_state(names, printout->style, group, change));
	text_grid_name(grid, holding->line);
	text_grid_name(grid,
		       names_format(names, "%s%s%s", holding_group_name(names, group),
				    text_deleted_mark(holding->kind, holding->deleted), whose));
}

static int write_holdings(struct printout *printout)
{
	AUTO(holding_groups_free) struct holding_groups groups = { 0 };
	AUTO(names_free) struct names names = { 0 };
	struct text_grid grid;
	int err = diff_group_holdings(printout->diff, !printout->all, &groups);

	if (err)
		return err;
	printout->cut |= groups.list.count > printout->limit;

	grid = text_grid_begin(printout->out, printout->style);
	text_grid_figures(&grid, "change");
	text_grid_words(&grid, "state");
	text_grid_words(&grid, "line");
	text_grid_words(&grid, "not mapped, but kept");
	for (size_t i = 0; i < MIN(groups.list.count, printout->limit); i++)
		add_group(printout, &grid, &names, &groups.list.items[i]);
	return text_grid_end(&grid) ?: names.exhausted ? -ENOMEM : 0;
}

/* As in the report, --by shows one table, and for cgroups the kernel's figures if there are any. */
static bool is_shown(const struct diff *diff, enum table table)
{
	if (diff->query.by == BY_PROCESS)
		return table >= TABLE_FIRST_LIST;
	if (diff->query.by == BY_CGROUP && diff->tables[TABLE_CGROUPS].rows.count)
		return table == TABLE_CGROUPS;
	return table == TABLE_GROUPS;
}

int diff_write_text(FILE *out, const struct style *style, const struct diff *diff, bool all)
{
	const struct query *query = &diff->query;
	const size_t usual = query->by == BY_PROCESS ? TEXT_OVERVIEW_ROWS : ASKED_FOR_ROWS;
	struct printout printout = { out, style, diff, all,
				     .limit = query->top  ?:
						      all ? SIZE_MAX :
							    usual };
	int err = 0;

	write_summary(&printout);
	write_sheet(&printout);
	ARRAY_FOR_EACH(compared, &diff_tables)
		if (!err && is_shown(diff, compared->table))
			err = compared->table == TABLE_HOLDINGS ? write_holdings(&printout) :
								  write_table(&printout, compared);
	if (printout.cut && !query->top)
		(void)fputs(TEXT_MORE_ROWS, out);
	return err;
}
