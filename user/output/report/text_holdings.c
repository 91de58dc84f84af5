// SPDX-License-Identifier: MIT
/* The table of the largest holdings, with the small ones of one holder in one row. */
#include <string.h>

#include "analysis/crowds.h"
#include "analysis/holding_group.h"
#include "base/cleanup.h"
#include "model/cgroup_search.h"
#include "model/trim.h"
#include "output/format/text_table.h"
#include "output/report/text_sections.h"

/* Findings name what matters, and take the room of the rows that go. */
#define ROWS_BESIDE_FINDINGS 3

struct row {
	int64_t bytes;
	bool estimated;
	const char *line;
	const struct holding_group *group;
};

static const struct column columns[] = {
	COLUMN(struct row, bytes, "bytes", BYTES, NULL, .traits = COLUMN_SAMPLED),
	COLUMN(struct row, estimated, "estimated", FLAG, NULL),
	COLUMN(struct row, line, "line", TEXT, NULL),
};

static const struct row_type row_type = { .name = "holdings", ROW_LAYOUT(struct row, columns) };

const char *text_deleted_mark(const char *kind, bool deleted)
{
	if (deleted && kind_is(kind, KIND_SYSV))
		return " (removed)";
	/* The other kinds never had a name to lose. */
	return deleted && (kind_is(kind, KIND_FILE) || kind_is(kind, KIND_TMPFS)) ? " (deleted)" :
										    "";
}

static const char *describe(struct names *names, const void *row, const void *snapshot)
{
	const struct holding_group *group = ((const struct row *)row)->group;
	const struct holding *holding = group->largest.holding;
	const char *holders = holding_group_holders(names, snapshot, group);
	const char *name = names_format(names, "%s%s", holding_group_name(names, group),
					text_deleted_mark(holding->kind, holding->deleted));

	if (holders && kind_is(holding->kind, KIND_ZOMBIES))
		return names_format(names, "%s, not waited for by %s", name, holders);
	if (holders)
		return names_format(names, "%s, %s by %s", name,
				    holding_group_outlives_holder(group) ? "created" : "held",
				    holders);
	if (group->cgroup && strcmp(group->cgroup, "/") != 0)
		return names_format(names, "%s, in %s", name,
				    snapshot_cgroup_title(names, snapshot, group->cgroup));
	return name;
}

static bool is_overview(const struct view *view)
{
	const struct query *query = &view->query;

	return !query->top && !filter_is_set(&query->filter) && !view->snapshot->verbose;
}

/* A heap of ordinary cached files says no more than the line cache.file does. */
static bool is_plain_cache(const struct holding_group *group)
{
	const struct holding *holding = group->largest.holding;

	return line_by_name(holding->line) == LINE_CACHE_FILE && !holding->deleted &&
	       !holding->references.list.count &&
	       (group->things > 1 || kind_is(holding->kind, KIND_FILES) ||
		kind_is(holding->kind, KIND_REST));
}

static int gather(const struct view *view, struct holding_groups *groups)
{
	const int err = holding_groups_of_view(groups, view);
	size_t kept = 0;

	ARRAY_FOR_EACH(group, &groups->list)
		if (!is_overview(view) || !is_plain_cache(group))
			groups->list.items[kept++] = *group;
	groups->list.count = kept;
	return err;
}

static size_t row_limit(const struct view *view)
{
	if (is_overview(view) && view->snapshot->findings.count)
		return ROWS_BESIDE_FINDINGS;
	return view->query.top || view->snapshot->verbose ? text_row_limit(view) :
							    TEXT_OVERVIEW_ROWS;
}

static int write_rows(FILE *out, const struct style *style, const struct view *view,
		      const struct holding_group *groups, size_t count)
{
	AUTO(memory_free) struct row *rows = calloc(count, sizeof(*rows));
	AUTO(selection_free) struct selection selection = { 0 };
	struct text_layout layout = {
		.type = &row_type,
		.last = { "not mapped, but kept", describe, view->snapshot },
	};
	int err;

	if (!rows)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		rows[i] = (struct row){ groups[i].bytes, groups[i].estimated,
					groups[i].largest.holding->line, &groups[i] };
	text_layout_add(&layout, "bytes line");
	err = selection_fill(&selection, &row_type,
			     &(struct array){ .items = rows, .count = count }, &view->query.filter);
	return err ? err : text_table_write(out, style, &layout, &selection, count);
}

int text_write_holdings(FILE *out, const struct style *style, const struct view *view)
{
	AUTO(holding_groups_free) struct holding_groups groups = { 0 };
	int err;

	if (view->query.by != BY_PROCESS)
		return 0;
	err = gather(view, &groups);
	if (err || !groups.list.count)
		return err;
	(void)fputc('\n', out);
	return write_rows(out, style, view, groups.list.items,
			  MIN(groups.list.count, row_limit(view)));
}
