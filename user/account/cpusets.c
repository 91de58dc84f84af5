// SPDX-License-Identifier: MIT
/* The sets of NUMA nodes to which cpusets confine processes, each as a limit. */
#include <inttypes.h>

#include "account/state.h"
#include "base/cleanup.h"

#define SETS_MAX 16
#define MASK_NODES 64

struct node_set {
	uint64_t mask;
	const struct process *largest;
};

static int add_limit(struct snapshot *snapshot, const struct node_set *set)
{
	struct limit limit = {
		.kind = LIMIT_CPUSET,
		.scope = names_format(&snapshot->names, "node %s",
				      node_list_text(&snapshot->names, set->mask)),
		.culprit = names_format(&snapshot->names, "%s (%" PRId64 ")", set->largest->comm,
					set->largest->pid),
	};

	ARRAY_FOR_EACH(node, &snapshot->nodes) {
		if (!(set->mask >> node->id & 1))
			continue;
		limit.limit += node->sheet.physical;
		limit.used += node->sheet.physical - node->available;
	}
	return snapshot_add_limit(snapshot, limit);
}

int cpusets_describe(struct census *census)
{
	struct snapshot *snapshot = census->snapshot;
	struct node_set sets[SETS_MAX] = { 0 };
	uint64_t all = 0;
	int err = 0;

	ARRAY_FOR_EACH(node, &snapshot->nodes) {
		if (node->id >= MASK_NODES)
			return 0;
		all |= UINT64_C(1) << node->id;
	}
	if (snapshot->nodes.count < 2 || !has_field(&census->reader, "task_struct.mems_allowed"))
		return 0;
	ARRAY_FOR_EACH(group, &census->groups) {
		const uint64_t mask =
			all & read_word(&census->reader,
					field_address(&census->reader, group->live->address,
						      "task_struct.mems_allowed"));
		const struct process *process;
		struct node_set *set = sets;

		if (!group->listed || !mask || mask == all)
			continue;
		process = &snapshot->processes.items[group->process];
		while (set < sets + SETS_MAX && set->mask && set->mask != mask)
			set++;
		if (set < sets + SETS_MAX &&
		    (!set->mask || process->resident > set->largest->resident))
			*set = (struct node_set){ mask, process };
	}
	for (size_t i = 0; i < SETS_MAX && sets[i].mask && !err; i++)
		err = add_limit(snapshot, &sets[i]);
	return err;
}
