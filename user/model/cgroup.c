// SPDX-License-Identifier: MIT
/* The order of cgroups. */
#include "model/cgroup.h"

#include <string.h>

#include "base/array.h"

int cgroup_compare_paths(const void *left, const void *right)
{
	const struct cgroup *a = left, *b = right;

	return strcmp(a->path, b->path) ?: COMPARE(a->dead, b->dead);
}

void cgroup_inherit_limit(struct cgroup *cgroup, const struct cgroup *parent)
{
	const int64_t above = parent ? parent->effective_limit : UNKNOWN;

	cgroup->effective_limit = cgroup->limited && (above == UNKNOWN || cgroup->limit < above) ?
					  cgroup->limit :
					  above;
}
