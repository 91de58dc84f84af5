// SPDX-License-Identifier: MIT
/* The order and the ancestry of traced cgroups. */
#include "model/traced_cgroups.h"

int traced_cgroup_compare_ids(const void *left, const void *right)
{
	const struct traced_cgroup *a = left, *b = right;

	return COMPARE(a->id, b->id);
}

const struct traced_cgroup *traced_cgroups_find(const struct traced_cgroups *cgroups, uint64_t id)
{
	const struct traced_cgroup wanted = { .id = id };

	return cgroups->rows.count ? bsearch(&wanted, cgroups->rows.items, cgroups->rows.count,
					     sizeof(wanted), traced_cgroup_compare_ids) :
				     NULL;
}

const struct traced_cgroup *traced_cgroups_parent(const struct traced_cgroups *cgroups,
						  const struct traced_cgroup *row)
{
	/* A parent is the older, which also keeps a walk upwards from going round. */
	if (!row->removed_from || row->removed_from >= row->id)
		return NULL;
	return traced_cgroups_find(cgroups, row->removed_from);
}
