// SPDX-License-Identifier: MIT
/* Summing processes into groups. */
#include "model/group.h"

#include <inttypes.h>

#include "base/cleanup.h"

const char *const grouping_names[BY_COUNT] = {
	[BY_PROCESS] = "process",
	[BY_COMM] = "comm",
	[BY_USER] = "user",
	[BY_CGROUP] = "cgroup",
};

struct member {
	const char *group; /* pooled, so equal names are equal pointers */
	const struct process *process;
};

static const char *group_name(struct names *names, const struct process *process, enum grouping by)
{
	if (by != BY_USER)
		return names_add(names, by == BY_COMM ? process->comm : process->cgroup);
	if (process->user || process->uid == UNKNOWN)
		return names_add(names, process->user);
	return names_format(names, "%" PRId64, process->uid);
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

int groups_fill(struct groups *groups, const struct selection *processes, enum grouping by)
{
	AUTO(memory_free) struct member *members = NULL;
	const size_t count = processes->rows.count;
	struct group *group = NULL;

	if (by == BY_PROCESS || !count)
		return 0;
	members = calloc(count, sizeof(*members));
	if (!members)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		members[i].process = processes->rows.items[i];
		members[i].group = group_name(&groups->names, members[i].process, by);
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
