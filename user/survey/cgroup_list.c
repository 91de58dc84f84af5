// SPDX-License-Identifier: MIT
/* Orders the cgroups, and adds up their processes. */
#include "survey/cgroup_list.h"

#include <stdio.h>
#include <string.h>

/* By path, and a live cgroup before the removed ones that had its name. */
static int compare_rows(const void *left, const void *right)
{
	const struct cgroup *a = left, *b = right;

	return cgroup_compare_paths(a, b) ?: COMPARE(a->id, b->id);
}

void cgroup_list_sort(struct snapshot *snapshot)
{
	ARRAY_SORT(&snapshot->cgroups, compare_rows);
}

/* On v2 a process can be in a cgroup that has no memory controller, and so no row. */
static void weigh_upwards(struct snapshot *snapshot, const struct process *process)
{
	char path[NAME_MAX_BYTES + 1], *slash;

	if (!process->cgroup || strncmp(process->cgroup, "/../", strlen("/../")) == 0 ||
	    strcmp(process->cgroup, "/..") == 0)
		return;
	(void)snprintf(path, sizeof(path), "%s", process->cgroup[1] ? process->cgroup : "");
	do {
		struct cgroup wanted = { .path = *path ? path : "/" };
		struct cgroup *row =
			bsearch(&wanted, snapshot->cgroups.items, snapshot->cgroups.count,
				sizeof(*row), cgroup_compare_paths);

		if (row)
			row->weighted = value_add(row->weighted, process->usage.weighted);
		slash = strrchr(path, '/');
		if (slash)
			*slash = '\0';
	} while (slash);
}

void cgroup_list_weigh(struct snapshot *snapshot, bool sees_everyone)
{
	if (!snapshot->cgroups.count || snapshot->lacks_processes)
		return;
	ARRAY_FOR_EACH(row, &snapshot->cgroups)
		row->weighted = 0;
	ARRAY_FOR_EACH(process, &snapshot->processes)
		weigh_upwards(snapshot, process);
	ARRAY_FOR_EACH(row, &snapshot->cgroups)
		if (!sees_everyone && !row->dead && !row->weighted)
			row->weighted = UNKNOWN;
}
