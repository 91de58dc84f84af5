/* SPDX-License-Identifier: MIT */
/* Between the paths of the memory controller's cgroups and their ids. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/names.h"

struct cgroup_place {
	uint64_t id;
	bool unified; /* cgroup v2 */
};

/* Errors are logged. */
int cgroup_paths_locate(const char *path, struct cgroup_place *out);

struct cgroup_path {
	uint64_t id;
	const char *path;
};

/* Empty when zeroed. */
struct cgroup_paths {
	ARRAY(struct cgroup_path) list;
	struct names names;
};

/* Lists the cgroups that exist now; none if nothing is mounted. Returns 0 or -ENOMEM. */
int cgroup_paths_read(struct cgroup_paths *out);
/* NULL if it is not listed. */
const char *cgroup_paths_find(const struct cgroup_paths *paths, uint64_t id);
void cgroup_paths_free(struct cgroup_paths *paths);
