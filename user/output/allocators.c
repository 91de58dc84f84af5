// SPDX-License-Identifier: MIT
/* The allocators as text, JSON and CSV. */
#include "output/allocators.h"

#include <string.h>

#include "base/cleanup.h"
#include "output/format/csv.h"
#include "output/format/json_writer.h"
#include "output/report/report.h"
#include "output/report/text_sections.h"
#include "output/format/text_table.h"

#define TEXT_ROWS_PER_KIND 8
#define FILL_COLUMNS "reserved committed used unused overhead"
#define PERCENT_COLUMNS "used_percent unused_percent overhead_percent"

/* A layout with room for columns under shorter headings. */
struct brief_layout {
	struct text_layout layout;
	struct column renamed[TEXT_TABLE_MAX_COLUMNS];
};

static int select_all(struct selection *selection, const struct row_type *type,
		      const struct array *rows)
{
	return selection_fill(selection, type, rows, NULL);
}

static int select_kind(struct selection *selection, const struct view *view,
		       enum allocator_kind kind)
{
	selection->type = &allocator_rows;
	ARRAY_FOR_EACH(row, &view->snapshot->allocators.rows)
		if (allocator_is(row, kind) && selection_add(selection, row))
			return -ENOMEM;
	selection_rank(selection, view->query.sort, view->query.top);
	return 0;
}

static int select_every_kind(struct selection *selection, const struct view *view)
{
	selection->type = &allocator_rows;
	for (enum allocator_kind kind = 0; kind < ALLOCATOR_KIND_COUNT; kind++) {
		AUTO(selection_free) struct selection part = { 0 };

		if (select_kind(&part, view, kind))
			return -ENOMEM;
		ARRAY_FOR_EACH(row, &part.rows)
			if (selection_add(selection, *row))
				return -ENOMEM;
		selection->matched += part.matched - part.rows.count; /* those beyond --top */
	}
	return 0;
}

int allocators_write_csv(FILE *out, const struct view *view)
{
	AUTO(selection_free) struct selection rows = { 0 };
	int err = select_every_kind(&rows, view);

	if (!err)
		csv_write_rows(out, &rows, false);
	return err;
}

int allocators_write_json(FILE *out, const struct view *view)
{
	const struct snapshot *snapshot = view->snapshot;
	AUTO(selection_free) struct selection rows = { 0 };
	AUTO(selection_free) struct selection totals = { 0 };
	AUTO(selection_free) struct selection blocks = { 0 };
	struct json_writer writer = { .out = out, .indented_levels = 2 };

	if (select_every_kind(&rows, view) ||
	    select_all(&totals, &allocator_total_rows, &snapshot->allocators.totals.any) ||
	    select_all(&blocks, &free_block_rows, &snapshot->allocators.free_blocks.any))
		return -ENOMEM;
	json_begin_document(&writer, snapshot->time_ns);
	json_write_columns(&writer, &origin_row, snapshot);
	json_write_selection(&writer, &totals);
	json_write_selection(&writer, &rows);
	json_write_selection(&writer, &blocks);
	report_json_blind_spots(&writer, snapshot);
	return json_end_document(&writer);
}

static void shorten_headings(struct brief_layout *brief)
{
	static const char *const headings[][2] = {
		{ "committed_percent", "%commit" },
		{ "used_percent", "%used" },
		{ "unused_percent", "%unus" },
		{ "overhead_percent", "%over" },
	};

	for (size_t i = 0; i < brief->layout.count; i++) {
		brief->renamed[i] = *brief->layout.columns[i];
		brief->layout.columns[i] = &brief->renamed[i];
		for (size_t j = 0; j < ARRAY_SIZE(headings); j++)
			if (strcmp(brief->renamed[i].name, headings[j][0]) == 0)
				brief->renamed[i].name = headings[j][1];
	}
}

static void write_title(FILE *out, const struct style *style, const char *title)
{
	(void)fprintf(out, "\n%s%s%s", style_colour(style, COLOUR_BOLD), title,
		      style_colour(style, COLOUR_NONE));
}

static int write_totals(FILE *out, const struct style *style, const struct allocators *allocators)
{
	AUTO(selection_free) struct selection totals = { 0 };
	struct brief_layout sizes = { .layout.type = &allocator_total_rows };
	struct text_layout checks = { .type = &allocator_total_rows };
	int err = select_all(&totals, &allocator_total_rows, &allocators->totals.any);

	text_layout_add(&sizes.layout, "kind " FILL_COLUMNS " " PERCENT_COLUMNS " blocks");
	text_layout_add(&checks, "kind counter sum kernel difference");
	shorten_headings(&sizes);
	if (!err)
		err = text_table_write(out, style, &sizes.layout, &totals, SIZE_MAX);
	write_title(out, style, "The rows beside the kernel's counters\n");
	return err ? err : text_table_write(out, style, &checks, &totals, SIZE_MAX);
}

static bool has_memory(const struct selection *selection)
{
	ARRAY_FOR_EACH(row, &selection->rows)
		if (((const struct allocator *)*row)->fill.reserved != 0)
			return true;
	return false;
}

static int write_kind(FILE *out, const struct style *style, const struct view *view,
		      enum allocator_kind kind)
{
	AUTO(selection_free) struct selection rows = { 0 };
	struct brief_layout brief = { .layout.type = &allocator_rows };
	size_t limit = view->query.top ?: kind == ALLOCATOR_ZONE ? SIZE_MAX : TEXT_ROWS_PER_KIND;
	int err = select_kind(&rows, view, kind);

	if (err || !has_memory(&rows))
		return err;
	write_title(out, style, allocator_kinds[kind]);
	if (rows.matched > limit)
		(void)fprintf(out, " (%zu of %zu; --top lists more)", limit, rows.matched);
	(void)fputc('\n', out);
	text_layout_add(&brief.layout, FILL_COLUMNS " " PERCENT_COLUMNS " blocks");
	if (view->query.sort && column_find(&allocator_rows, view->query.sort)->type != COLUMN_TEXT)
		text_layout_add(&brief.layout, view->query.sort);
	text_layout_add(&brief.layout, "name");
	shorten_headings(&brief);
	return text_table_write(out, style, &brief.layout, &rows, limit);
}

/* A line for each zone and a column for each order, as in /proc/buddyinfo. */
static void write_free_blocks(FILE *out, const struct style *style,
			      const struct allocators *allocators)
{
	const struct free_blocks *first = allocators->free_blocks.items;
	char name[STYLE_NAME_BYTES];
	int name_width = 0, width = 2;

	if (!allocators->free_blocks.count)
		return;
	ARRAY_FOR_EACH(row, &allocators->free_blocks) {
		name_width = MAX(name_width, (int)strlen(row->zone));
		width = MAX(width, snprintf(NULL, 0, "%lld", (long long)row->blocks));
	}
	write_title(out, style, "Free blocks by order");
	(void)fprintf(out, " (a block has 2^order pages)\n%-*s", name_width, "ZONE");
	ARRAY_FOR_EACH(row, &allocators->free_blocks)
		if (row->zone == first->zone)
			(void)fprintf(out, " %*lld", width, (long long)row->order);
	ARRAY_FOR_EACH(row, &allocators->free_blocks) {
		if (!row->order)
			(void)fprintf(out, "\n%-*s", name_width,
				      style_name(style, row->zone, name));
		(void)fprintf(out, " %*lld", width, (long long)row->blocks);
	}
	(void)fputc('\n', out);
}

int allocators_write_text(FILE *out, const struct style *style, const struct view *view)
{
	int err = write_totals(out, style, &view->snapshot->allocators);

	for (enum allocator_kind kind = 0; kind < ALLOCATOR_KIND_COUNT && !err; kind++)
		err = write_kind(out, style, view, kind);
	write_free_blocks(out, style, &view->snapshot->allocators);
	if (view->snapshot->blind_spots.count)
		(void)fputc('\n', out);
	text_write_blind_spots(out, style, view->snapshot, true);
	return err;
}
