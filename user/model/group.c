// SPDX-License-Identifier: MIT
/* Summing processes into groups. */
#include "model/group.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "model/cgroup_label.h"
#include "model/row_types.h"
#include "model/snapshot.h"

/* Parents are read one after another, so a reused pid can close a circle. */
#define GENERATIONS_MAX 1024

const char *const grouping_names[BY_COUNT] = {
	[BY_PROCESS] = "process",     [BY_COMM] = "comm", [BY_USER] = "user",
	[BY_CGROUP] = "cgroup",	      [BY_EXE] = "exe",	  [BY_UNIT] = "unit",
	[BY_CONTAINER] = "container", [BY_POD] = "pod",	  [BY_TREE] = "tree",
};

struct member {
	const char *group; /* pooled, so equal names are equal pointers */
	const struct process *process;
};

/* The process that stands for its group; NULL if it is in none. */
static const struct process *head_of(const struct process *process, const struct filter *filter,
				     enum grouping by)
{
	const struct process *head = NULL;

	if (by != BY_TREE)
		return process_rows.matches(process, filter) ? process : NULL;
	if (!filter_matches_cgroup(filter, process->cgroup))
		return NULL;
	for (int generation = 0; process && generation < GENERATIONS_MAX; generation++) {
		if (process_rows.matches(process, filter))
			head = process;
		if (process->ppid <= 1 && !filter_picks_processes(filter))
			break;
		process = snapshot_process(filter->snapshot, process->ppid);
	}
	return head;
}

static const char *group_name(struct names *names, const struct process *head, enum grouping by)
{
	struct cgroup_levels levels;

	switch (by) {
	case BY_COMM:
		return names_add(names, head->comm);
	case BY_USER:
		if (head->user || head->uid == UNKNOWN)
			return names_add(names, head->user);
		return names_format(names, "%" PRId64, head->uid);
	case BY_EXE:
		return names_add(names, head->exe);
	case BY_UNIT:
		levels = cgroup_levels_of(head->cgroup);
		return names_add(names, levels.unit_end ? levels.unit : NULL);
	case BY_CONTAINER:
		return names_add(names, cgroup_container_label(names, head->cgroup, &head->named));
	case BY_POD:
		return cgroup_pod_label(names, head->cgroup, &head->named);
	case BY_TREE:
		if (head->ppid == UNKNOWN)
			return NULL;
		return names_format(names, "%s (%" PRId64 ")", head->comm ?: "?", head->pid);
	default:
		return names_add(names, head->cgroup);
	}
}

static int compare_members(const void *a, const void *b)
{
	return COMPARE((uintptr_t)((const struct member *)a)->group,
		       (uintptr_t)((const struct member *)b)->group);
}

static void group_add(struct group *group, const struct process *process)
{
#define ADD(field) (group->field = value_add(group->field, process->field))
	ADD(usage.virtual);
	ADD(usage.unique);
	ADD(usage.shared);
	ADD(usage.weighted);
	ADD(usage.swap);
	ADD(resident);
	ADD(parts.anon);
	ADD(parts.file);
	ADD(parts.shmem);
	ADD(parts.huge);
	ADD(parts.lazy_free);
	ADD(parts.locked);
	ADD(threads);
	ADD(map_count);
	ADD(page_tables);
	ADD(held);
	ADD(traced.faults);
	ADD(traced.mmaps);
	ADD(traced.mapped);
	ADD(traced.pages);
	ADD(traced.slab);
#undef ADD
	group->traced.estimated |= process->traced.estimated;
	group->processes++;
}

int groups_fill(struct groups *groups, const struct filter *filter, enum grouping by)
{
	AUTO(memory_free) struct member *members = NULL;
	struct group *group = NULL;
	size_t count = 0;

	if (by == BY_PROCESS)
		return 0;
	members = calloc(filter->snapshot->processes.count + 1, sizeof(*members));
	if (!members)
		return -ENOMEM;
	ARRAY_FOR_EACH(process, &filter->snapshot->processes) {
		const struct process *head = head_of(process, filter, by);

		if (head)
			members[count++] =
				(struct member){ group_name(&groups->names, head, by), process };
	}
	qsort(members, count, sizeof(*members), compare_members);

	for (size_t i = 0; i < count; i++) {
		if (!group || group->name != members[i].group)
			group = ARRAY_PUSH(&groups->rows);
		if (!group)
			return -ENOMEM;
		group->name = members[i].group;
		group_add(group, members[i].process);
	}
	return groups->names.exhausted ? -ENOMEM : 0;
}

void groups_free(struct groups *groups)
{
	ARRAY_FREE(&groups->rows);
	names_free(&groups->names);
}
