// SPDX-License-Identifier: MIT
/* Applies a query to every table of a snapshot. */
#include "analysis/view.h"

#include "base/cleanup.h"
#include "model/cgroup_search.h"

static const struct {
	const struct row_type *type;
	size_t offset; /* of a list's ARRAY in the snapshot */
} tables[TABLE_COUNT] = {
	[TABLE_TOTALS] = { .type = &total_rows },
	[TABLE_LINES] = { .type = &line_rows },
	[TABLE_GROUPS] = { .type = &group_rows },
	[TABLE_MAPPINGS] = { .type = &mapping_rows },
	[TABLE_PROCESSES] = { &process_rows, offsetof(struct snapshot, processes) },
	[TABLE_HOLDINGS] = { &holding_rows, offsetof(struct snapshot, holdings) },
	[TABLE_CGROUPS] = { &cgroup_rows, offsetof(struct snapshot, cgroups) },
	[TABLE_FINDINGS] = { &finding_rows, offsetof(struct snapshot, findings) },
	[TABLE_CHECKS] = { &check_rows, offsetof(struct snapshot, checks) },
	[TABLE_LIMITS] = { &limit_rows, offsetof(struct snapshot, limits) },
	[TABLE_EVENTS] = { &event_rows, offsetof(struct snapshot, events) },
	[TABLE_FILES] = { &file_rows, offsetof(struct snapshot, files) },
};

const struct row_type *table_type(enum table table)
{
	return tables[table].type;
}

void sheet_rows_fill(struct sheet_rows *rows, const struct sheet *sheet)
{
	struct sheet_row *row = rows->totals;

	*row++ = (struct sheet_row){ .name = "physical", .bytes = sheet->physical };
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		*row++ = (struct sheet_row){ .name = total_names[total],
					     .bytes = sheet_total(sheet, total) };
	*row = (struct sheet_row){ .name = "over_accounted", .bytes = sheet->over_accounted };

	for (enum line line = 0; line < LINE_COUNT; line++)
		rows->lines[line] = (struct sheet_row){
			.name = line_infos[line].name,
			.total = total_names[line_infos[line].total],
			.bytes = sheet->lines[line],
			.meaning = line_infos[line].meaning,
		};
}

static struct array table_source(struct view *view, enum table table)
{
	switch (table) {
	case TABLE_TOTALS:
		return (struct array){ .items = view->sheet.totals, .count = SHEET_TOTAL_ROWS };
	case TABLE_LINES:
		return (struct array){ .items = view->sheet.lines, .count = LINE_COUNT };
	case TABLE_GROUPS:
		return view->groups.rows.any;
	case TABLE_MAPPINGS:
		return (struct array){ 0 };
	default:
		return *(const struct array *)((const char *)view->snapshot + tables[table].offset);
	}
}

static int select_tables(struct view *view)
{
	for (enum table table = 0; table < TABLE_COUNT; table++) {
		struct array source = table_source(view, table);
		int err = selection_fill(&view->tables[table], table_type(table), &source,
					 &view->query.filter);

		if (err)
			return err;
	}
	return 0;
}

/* With --by cgroup these are the cgroups' columns. Processes got their namesakes only later. */
static const char *sort_for(enum table table, const struct query *query)
{
	const struct column *own = query->sort ? column_find(table_type(table), query->sort) : NULL;

	if (own && own->edition && query->by == BY_CGROUP && table != TABLE_CGROUPS &&
	    column_find(&cgroup_rows, query->sort))
		return NULL;
	return query->sort;
}

int view_new(const struct snapshot *snapshot, const struct query *query, struct view **out)
{
	AUTO(view_free) struct view *view = calloc(1, sizeof(*view));
	int err;

	if (!view)
		return -ENOMEM;
	view->snapshot = snapshot;
	view->query = *query;
	view->query.filter = filter_for_snapshot(&query->filter, snapshot, &view->names);
	sheet_rows_fill(&view->sheet, &snapshot->sheet);

	err = groups_fill(&view->groups, &view->query.filter, query->by) ?: select_tables(view);
	if (err || view->names.exhausted)
		return -ENOMEM;
	for (enum table table = 0; table < TABLE_COUNT; table++)
		selection_rank(&view->tables[table], sort_for(table, query), query->top);

	*out = MOVE(view);
	return 0;
}

void view_free(struct view **variable)
{
	struct view *view = *variable;

	if (!view)
		return;
	for (enum table table = 0; table < TABLE_COUNT; table++)
		selection_free(&view->tables[table]);
	groups_free(&view->groups);
	names_free(&view->names);
	memory_free(variable);
}
