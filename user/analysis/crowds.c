// SPDX-License-Identifier: MIT
/* Sums processes, and groups of holdings, by the name of the process. */
#include "analysis/crowds.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"

int64_t process_cost(const struct process *process)
{
	const int64_t weighted = process->usage.weighted;

	return MAX(weighted == UNKNOWN ? process->resident : weighted, 0) + MAX(process->held, 0);
}

static int compare_costs(const void *a, const void *b)
{
	const struct process *first = a, *second = b;

	return COMPARE(process_cost(second), process_cost(first)) ?:
								    COMPARE(first->pid, second->pid);
}

static int compare_names(const struct process *first, const struct process *second)
{
	return strcmp(first->comm ?: "", second->comm ?: "");
}

static int compare_namesakes(const void *a, const void *b)
{
	return compare_names(a, b) ?: compare_costs(a, b);
}

static void absorb(struct owner *crowd, const struct process *member)
{
	struct process *sums = &crowd->process;

	crowd->members++;
	sums->usage.weighted = value_add(sums->usage.weighted, member->usage.weighted);
	sums->usage.unique = value_add(sums->usage.unique, member->usage.unique);
	sums->usage.swap = value_add(sums->usage.swap, member->usage.swap);
	/* Processes of one program mostly map the same files and shared memory. */
	sums->resident =
		value_add(sums->resident,
			  member->parts.anon != UNKNOWN ? member->parts.anon : member->resident);
	sums->page_tables = value_add(sums->page_tables, member->page_tables);
	sums->held = value_add(sums->held, member->held);
	if (sums->uid != member->uid)
		sums->user = NULL;
	crowd->spread |= sums->cgroup != member->cgroup;
}

static void join_owners(struct owners *owners)
{
	struct owner *all = owners->list.items;
	size_t kept = 0;

	ARRAY_SORT(&owners->list, compare_namesakes);
	for (size_t first = 0, end = 0; first < owners->list.count; first = end) {
		int64_t bytes = 0;

		while (end < owners->list.count &&
		       !compare_names(&all[first].process, &all[end].process))
			bytes += process_cost(&all[end++].process);
		while (first < end && (end - first < CROWD_MIN ||
				       !crowd_takes(process_cost(&all[first].process), bytes)))
			all[kept++] = all[first++];
		if (first < end)
			all[kept++] = all[first++];
		while (first < end)
			absorb(&all[kept - 1], &all[first++].process);
	}
	owners->list.count = kept;
}

int owners_fill(struct owners *owners, const struct selection *processes, bool crowds)
{
	ARRAY_FOR_EACH(row, &processes->rows) {
		struct owner *owner = ARRAY_PUSH(&owners->list);

		if (!owner)
			return -ENOMEM;
		*owner = (struct owner){ *(const struct process *)*row, 1, false };
	}
	if (crowds)
		join_owners(owners);
	ARRAY_SORT(&owners->list, compare_costs);
	return 0;
}

void owners_free(struct owners *owners)
{
	ARRAY_FREE(&owners->list);
}

/* What the groups of one crowd have in common; NULL for one that joins none. */
static const char *bond_of(const struct holding_group *group)
{
	const struct holding *holding = group->largest.holding;

	if (kind_is(holding->kind, KIND_SLAB))
		return holding->name;
	return group->holder && !holding_group_outlives_holder(group) ? group->holder->comm : NULL;
}

static int compare_bonds(const struct holding_group *first, const struct holding_group *second)
{
	const struct holding *left = first->largest.holding, *right = second->largest.holding;

	return strcmp(left->kind, right->kind)		      ?:
		       COMPARE(left->deleted, right->deleted) ?:
		       strcmp(bond_of(first) ?: "", bond_of(second) ?: "");
}

static int compare_kin(const void *a, const void *b)
{
	const struct holding_group *first = a, *second = b;

	return compare_bonds(first, second)		    ?:
		       COMPARE(second->bytes, first->bytes) ?:
		       strcmp(first->largest.holding->id, second->largest.holding->id);
}

static int compare_holders(const void *a, const void *b)
{
	const struct holding_group *first = a, *second = b;

	return COMPARE((uintptr_t)first->holder, (uintptr_t)second->holder);
}

/* Reorders all but the first, which is the largest. One process can have several groups. */
static int64_t count_holders(struct holding_group *groups, size_t count)
{
	int64_t holders = 1;

	if (!groups->holder)
		return (int64_t)count;
	qsort(groups + 1, count - 1, sizeof(*groups), compare_holders);
	for (size_t i = 1; i < count; i++)
		holders += compare_holders(&groups[i], &groups[0]) &&
			   compare_holders(&groups[i], &groups[i - 1]);
	return holders;
}

void holding_groups_join_crowds(struct holding_groups *groups, const struct snapshot *snapshot)
{
	struct holding_group *all = groups->list.items;
	size_t kept = 0;

	if (!groups->list.count)
		return;
	ARRAY_FOR_EACH(group, &groups->list)
		group->holder = holding_group_process(snapshot, group);
	qsort(all, groups->list.count, sizeof(*all), compare_kin);
	for (size_t first = 0, end = 0; first < groups->list.count; first = end) {
		const bool joins = bond_of(&all[first]);
		int64_t bytes = 0, holders = 0;

		while (end < groups->list.count && !compare_bonds(&all[first], &all[end]))
			bytes += all[end++].bytes;
		while (first < end && !crowd_takes(all[first].bytes, bytes))
			all[kept++] = all[first++];
		if (joins && end - first >= CROWD_MIN)
			holders = count_holders(all + first, end - first);
		if (holders >= CROWD_MIN) {
			all[kept] = all[first++];
			all[kept].processes = all[kept].holder ? holders : 0;
			while (first < end)
				holding_group_absorb(&all[kept], &all[first++]);
			kept++;
		}
		while (first < end)
			all[kept++] = all[first++];
	}
	groups->list.count = kept;
	holding_groups_sort(groups);
}

int holding_groups_of_view(struct holding_groups *groups, const struct view *view)
{
	AUTO(portions_free) struct portions portions = { 0 };
	int err = 0;

	ARRAY_FOR_EACH(holding, &view->snapshot->holdings)
		if (!err && holding_rows.matches(holding, &view->query.filter))
			err = portions_add_whole(&portions, holding);
	if (!err)
		err = holding_groups_fill(groups, &portions);
	if (!view->snapshot->verbose)
		holding_groups_join_crowds(groups, view->snapshot);
	return err;
}
