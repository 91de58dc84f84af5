// SPDX-License-Identifier: MIT
/* The views that only a census can fill: holdings, slab caches, and why. */
#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "analysis/holding_group.h"
#include "model/cgroup_search.h"
#include "output/report/text_sections.h"
#include "tui/tab.h"

/* The largest holding of a group, with the size of all. */
struct holding_group_row {
	struct holding holding;
	int64_t things;
	const struct process *holder; /* the first */
};

static const char *key_of(struct names *names, const struct holding_group_row *row)
{
	const struct holding *holding = &row->holding;

	if (row->things == 1)
		return holding->id;
	return names_format(names, "%s %" PRId64 " %s", holding->kind,
			    row->holder ? row->holder->pid : 0, holding->cgroup ?: "");
}

static int add_group(struct listing *listing, const struct snapshot *census,
		     const struct holding_group *group, struct holding_group_row *row)
{
	const struct holding *largest = group->largest.holding;
	struct entry entry = { .row = row, .parent = NO_ENTRY };
	struct names *names = &listing->names;
	const char *holders = holding_group_holders(names, census, group);

	*row = (struct holding_group_row){ *largest, group->things, NULL };
	row->holding.bytes = group->bytes;
	row->holding.count = group->objects ?: UNKNOWN;
	row->holding.estimated = group->estimated;
	row->holding.cgroup = group->cgroup;
	row->holding.name = holding_group_name(names, group);
	if (holders)
		row->holder = snapshot_process(census, largest->references.list.items[0].pid);

	entry.key = key_of(names, row);
	entry.label = names_format(names, "%s%s", row->holding.name,
				   text_deleted_mark(largest->kind, largest->deleted));
	if (holders)
		entry.label = names_format(names, "%s, by %s", entry.label, holders);
	entry.detail = names_format(names, "%s: %s%s%s", largest->line, entry.label,
				    group->cgroup ? ", cgroup " : "", group->cgroup ?: "");
	if (!holders && group->cgroup)
		entry.label = names_format(names, "%s, in %s", entry.label,
					   snapshot_cgroup_title(names, census, group->cgroup));
	return listing_add(listing, entry);
}

static int list_holdings(struct listing *listing, const struct frame *frame,
			 const struct filter *filter)
{
	AUTO(portions_free) struct portions portions = { 0 };
	AUTO(holding_groups_free) struct holding_groups groups = { 0 };
	struct holding_group_row *rows;
	int err = 0;

	listing->type = &holding_rows;
	ARRAY_FOR_EACH(holding, &frame->census->holdings)
		if (!err && holding_rows.matches(holding, filter))
			err = portions_add_whole(&portions, holding);
	err = err ?: holding_groups_fill(&groups, &portions);
	if (err)
		return err;
	rows = listing->own_rows = calloc(groups.list.count + 1, sizeof(*rows));
	if (!rows)
		return -ENOMEM;
	for (size_t i = 0; i < groups.list.count && !err; i++)
		err = add_group(listing, frame->census, &groups.list.items[i], &rows[i]);
	return err;
}

static struct row_query query_holding(struct listing *listing, const struct entry *entry)
{
	const struct holding_group_row *row = entry->row;
	const struct holding *holding = &row->holding;

	if (row->things == 1)
		return (struct row_query){ holding->name, .id = holding->id };
	return (struct row_query){
		.title = names_format(&listing->names, "holdings of kind %s", holding->kind),
		.kind = holding->kind,
		.pid = row->holder ? row->holder->pid : 0,
		.start_time = row->holder ? row->holder->start_time : 0,
		.cgroup = row->holder ? NULL : holding->cgroup,
	};
}

const struct tab holding_tab = {
	.title = "Holdings",
	.heading = "not mapped, but kept",
	.name = "name",
	.size = "bytes",
	.columns = (const char *const[]){ "bytes", GROWTH, TREND, "line", "kind", "cgroup", NULL },
	.long_labels = true,
	.list = list_holdings,
	.query_row = query_holding,
};

/* A cache belongs to no process or cgroup, so the filter does not apply. */
static int list_slab(struct listing *listing, const struct frame *frame,
		     const struct filter *filter)
{
	int err = 0;

	(void)filter;
	listing->type = &allocator_rows;
	ARRAY_FOR_EACH(row, &frame->census->allocators.rows)
		if (!err && allocator_is(row, ALLOCATOR_SLAB))
			err = listing_add(listing, (struct entry){ row, row->name, row->name,
								   row->name, .parent = NO_ENTRY });
	return err;
}

static struct row_query query_slab(struct listing *listing, const struct entry *entry)
{
	const struct holding cache = { .kind = kind_name(KIND_SLAB),
				       .name = entry->label,
				       .aliases = ((const struct allocator *)entry->row)->aliases };
	const char *name = holding_group_name(&listing->names,
					      &(struct holding_group){ .largest.holding = &cache });

	return (struct row_query){ name, line_infos[LINE_KERNEL_SLAB].name, .name = name };
}

const struct tab slab_tab = {
	.title = "Slab",
	.heading = "cache",
	.name = "name",
	.size = "committed",
	.columns = (const char *const[]){ "committed", "used", "unused", GROWTH, TREND, "blocks",
					  "block_size", "overhead", "used_percent", NULL },
	.list = list_slab,
	.query_row = query_slab,
};

const struct tab why_tab = {
	.title = "Why",
	.heading = "kept by",
	.name = "name",
	.size = "bytes",
	.columns = (const char *const[]){ "bytes", "line", NULL },
	.long_labels = true,
};
