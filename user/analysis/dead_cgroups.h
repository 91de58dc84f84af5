/* SPDX-License-Identifier: MIT */
/* Cgroups that were removed but cannot be freed, and the holdings that pin them. */
#pragma once

#include "model/snapshot.h"

struct dead_cgroup {
	const struct cgroup *cgroup;
	const struct holding *largest_pin; /* NULL if no holding is charged to it */
	size_t pins;
};

/* Empty when zeroed. */
struct dead_cgroups {
	ARRAY(struct dead_cgroup) list; /* by ascending id */
	const struct holding *largest_pin;
	int64_t pinned_bytes;
};

/* Returns 0 or -ENOMEM. */
int dead_cgroups_fill(struct dead_cgroups *dead_cgroups, const struct snapshot *snapshot);
void dead_cgroups_free(struct dead_cgroups *dead_cgroups);

/* NULL unless a removed cgroup has this id. */
struct dead_cgroup *dead_cgroups_find(const struct dead_cgroups *dead_cgroups, int64_t id);
