// SPDX-License-Identifier: MIT
/* Finds the place of every holding and process that a query asks about. */
#include "analysis/why_items.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "analysis/dead_cgroups.h"

bool why_place_is_kernel(const struct why_place *place)
{
	return !place->cgroup && !place->process;
}

static int compare_branches(const struct why_place *a, const struct why_place *b)
{
	return COMPARE(why_place_is_kernel(a), why_place_is_kernel(b)) ?:
		       COMPARE(a->dead_id, b->dead_id)		       ?:
		       strcmp(a->cgroup ?: "", b->cgroup ?: "");
}

bool why_places_share_branch(const struct why_place *a, const struct why_place *b)
{
	return compare_branches(a, b) == 0;
}

bool why_places_equal(const struct why_place *a, const struct why_place *b)
{
	return a->process == b->process && why_places_share_branch(a, b);
}

static int compare_items(const void *a, const void *b)
{
	const struct why_place *first = &((const struct why_item *)a)->place;
	const struct why_place *second = &((const struct why_item *)b)->place;

	return compare_branches(first, second) ?:
		       COMPARE((uintptr_t)first->process, (uintptr_t)second->process);
}

/* Lists and names are pooled, so equal ones have equal addresses. */
static int compare_holders(const void *a, const void *b)
{
	const struct holding *first = *(const struct holding *const *)a;
	const struct holding *second = *(const struct holding *const *)b;

	if (first->references.list.items != second->references.list.items)
		return COMPARE((uintptr_t)first->references.list.items,
			       (uintptr_t)second->references.list.items);
	return COMPARE((uintptr_t)first->cgroup, (uintptr_t)second->cgroup) ?:
		       COMPARE(first->cgroup_id, second->cgroup_id);
}

static int add_item(struct why_items *items, struct why_item item)
{
	struct why_item *slot = ARRAY_PUSH(&items->list);

	if (!slot)
		return -ENOMEM;
	*slot = item;
	return 0;
}

static struct why_place place_of(const struct process *process)
{
	return (struct why_place){ .cgroup = process->cgroup, .process = process };
}

/* `item` has the holdings, and as its place the cgroup that they are charged to. */
static int add_for_holders(struct why_items *items, const struct snapshot *snapshot,
			   const struct filter *filter, struct why_item item)
{
	const struct references *holders = &item.holdings[0]->references;
	const struct why_place home = item.place;
	const bool charged = filter_matches_cgroup(filter, home.cgroup);
	int err = 0;

	if (!holders->list.count && charged && !filter_picks_processes(filter))
		return add_item(items, item);
	for (; item.holder < holders->list.count && !err; item.holder++) {
		const int64_t pid = holders->list.items[item.holder].pid;
		const struct process *process = snapshot_process(snapshot, pid);

		item.place = process ? place_of(process) : home;
		if (filter_matches_pid(filter, pid) &&
		    (charged || filter_matches_cgroup(filter, item.place.cgroup)))
			err = add_item(items, item);
	}
	return err;
}

static int choose_holdings(struct why_items *items, const struct snapshot *snapshot, uint64_t lines)
{
	ARRAY_FOR_EACH(holding, &snapshot->holdings) {
		const struct holding **slot;

		if (!(lines & WHY_LINE(line_by_name(holding->line))))
			continue;
		slot = ARRAY_PUSH(&items->holdings);
		if (!slot)
			return -ENOMEM;
		*slot = holding;
	}
	ARRAY_SORT(&items->holdings, compare_holders);
	return 0;
}

static int add_holdings(struct why_items *items, const struct snapshot *snapshot,
			const struct why_query *query)
{
	AUTO(dead_cgroups_free) struct dead_cgroups dead_cgroups = { 0 };
	int err = dead_cgroups_fill(&dead_cgroups, snapshot) ?:
			  choose_holdings(items, snapshot, why_lines(query->subject));
	const struct holding *const *holdings = items->holdings.items;

	for (size_t first = 0, end = 0; first < items->holdings.count && !err; first = end) {
		struct why_item item = { .place.cgroup = holdings[first]->cgroup,
					 .holdings = holdings + first };

		while (end < items->holdings.count &&
		       !compare_holders(item.holdings, holdings + end))
			end++;
		item.count = end - first;
		if (dead_cgroups_find(&dead_cgroups, holdings[first]->cgroup_id))
			item.place.dead_id = holdings[first]->cgroup_id;
		err = add_for_holders(items, snapshot, &query->filter, item);
	}
	return err;
}

int why_items_fill(struct why_items *items, const struct snapshot *snapshot,
		   const struct why_query *query)
{
	int err = add_holdings(items, snapshot, query);

	ARRAY_FOR_EACH(process, &snapshot->processes)
		if (!err &&
		    (process->mappings.count || why_shows_whole(query, process) ||
		     why_shows_resident(query, process)) &&
		    filter_matches_pid(&query->filter, process->pid) &&
		    filter_matches_cgroup(&query->filter, process->cgroup))
			err = add_item(items,
				       (struct why_item){ .place = place_of(process),
							  .count = process->mappings.count });
	ARRAY_SORT(&items->list, compare_items);
	return err;
}

void why_items_free(struct why_items *items)
{
	ARRAY_FREE(&items->list);
	ARRAY_FREE(&items->holdings);
}
