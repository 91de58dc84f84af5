/* SPDX-License-Identifier: MIT */
/* What the tracers counted for each memory cgroup. */
#pragma once

#include "model/process.h"

/* What the processes of one memory cgroup did, ended ones included and descendants not. */
struct traced_cgroup {
	uint64_t id; /* the inode of its directory, on cgroup v1 and v2 */
	/* Its parent, once it is removed; else 0. In time the parent takes over its figures. */
	uint64_t removed_from;
	struct traced traced;
	/* Sampled since the last tick, descendants included; or 0. */
	int64_t peak;	      /* of its usage */
	int64_t needed_least; /* bounds on the peak of what cannot be reclaimed */
	int64_t needed_most;
};

struct traced_cgroups {
	ARRAY(struct traced_cgroup) rows; /* by ascending id */
	int64_t machine_peak;		  /* the same of all anonymous memory and page cache */
};

/* NULL if there is none. */
const struct traced_cgroup *traced_cgroups_find(const struct traced_cgroups *cgroups, uint64_t id);

/* The row of the cgroup that a removed one was in; NULL if there is none. */
const struct traced_cgroup *traced_cgroups_parent(const struct traced_cgroups *cgroups,
						  const struct traced_cgroup *row);

static inline void traced_cgroups_free(struct traced_cgroups *cgroups)
{
	ARRAY_FREE(&cgroups->rows);
}

/* For qsort() and bsearch(). */
int traced_cgroup_compare_ids(const void *left, const void *right);
