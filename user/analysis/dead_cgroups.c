// SPDX-License-Identifier: MIT
/* Matches holdings with the removed cgroups that they are charged to. */
#include "analysis/dead_cgroups.h"

static int compare_dead_cgroups(const void *a, const void *b)
{
	return COMPARE(((const struct dead_cgroup *)a)->cgroup->id,
		       ((const struct dead_cgroup *)b)->cgroup->id);
}

struct dead_cgroup *dead_cgroups_find(const struct dead_cgroups *dead_cgroups, int64_t id)
{
	const struct dead_cgroup wanted = { .cgroup = &(struct cgroup){ .id = id } };

	if (!dead_cgroups->list.count || id == UNKNOWN)
		return NULL;
	return bsearch(&wanted, dead_cgroups->list.items, dead_cgroups->list.count, sizeof(wanted),
		       compare_dead_cgroups);
}

static const struct holding *larger(const struct holding *so_far, const struct holding *holding)
{
	return so_far && so_far->bytes >= holding->bytes ? so_far : holding;
}

int dead_cgroups_fill(struct dead_cgroups *dead_cgroups, const struct snapshot *snapshot)
{
	struct dead_cgroup *dead_cgroup;

	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups) {
		if (!cgroup->dead)
			continue;
		dead_cgroup = ARRAY_PUSH(&dead_cgroups->list);
		if (!dead_cgroup)
			return -ENOMEM;
		dead_cgroup->cgroup = cgroup;
	}
	ARRAY_SORT(&dead_cgroups->list, compare_dead_cgroups);
	ARRAY_FOR_EACH(holding, &snapshot->holdings) {
		dead_cgroup = dead_cgroups_find(dead_cgroups, holding->cgroup_id);
		if (!dead_cgroup)
			continue;
		dead_cgroup->pins++;
		dead_cgroup->largest_pin = larger(dead_cgroup->largest_pin, holding);
		dead_cgroups->largest_pin = larger(dead_cgroups->largest_pin, holding);
		dead_cgroups->pinned_bytes += holding->bytes;
	}
	return 0;
}

void dead_cgroups_free(struct dead_cgroups *dead_cgroups)
{
	ARRAY_FREE(&dead_cgroups->list);
}
