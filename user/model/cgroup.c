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
