// SPDX-License-Identifier: MIT
/* The order and the ancestry of traced cgroups. */
#include "model/traced_cgroups.h"

int traced_cgroup_compare_ids(const void *left, const void *right)
{
	const struct traced_cgroup *a = left, *b = right;

	return COMPARE(a->id, b->id);
}

const struct traced_cgroup *traced_cgroups_parent(const struct traced_cgroups *cgroups,
						  const struct traced_cgroup *row)
{
	const struct traced_cgroup wanted = { .id = row->removed_from };

	/* A parent is the older, which also keeps a walk upwards from going round. */
	if (!wanted.id || wanted.id >= row->id)
		return NULL;
	return bsearch(&wanted, cgroups->rows.items, cgroups->rows.count, sizeof(wanted),
		       traced_cgroup_compare_ids);
}
