/* SPDX-License-Identifier: MIT */
/* A memory cgroup. Sizes are bytes and include descendants; counts are cumulative. */
#pragma once

#include <stdbool.h>

#include "base/value.h"
#include "model/container.h"

struct cgroup {
	const char *path;
	int64_t id; /* the inode of its directory */
	bool dead;  /* removed, but the kernel cannot free it yet */
	const char *container;
	const char *pod;
	const char *unit;
	int64_t usage;
	int64_t anon;
	int64_t file;
	int64_t shmem;
	int64_t kernel;
	int64_t sock;
	int64_t swap;
	bool limited;
	int64_t limit; /* UNKNOWN unless limited */
	int64_t working_set;
	int64_t weighted; /* of its processes */
	double pressure;
	int64_t oom_kills;
	/* While tracing. */
	int64_t faults;
	int64_t mmaps;
	int64_t peak;
	int64_t interval_peak;
	int64_t unreclaimable_peak;
	/* Only in snapshots. A bound that is not set is UNKNOWN. */
	int64_t high;
	int64_t low;
	int64_t min;
	int64_t high_events;
	int64_t peak_ever;
	int64_t effective_limit;
	int64_t swap_limit;
	double stalled_seconds;
	int64_t reclaimable; /* the file LRU lists, and reclaimable slab */
	struct container_names named;
};

/* Page cache that reclaim can drop, once it is written. */
static inline int64_t cgroup_cache(const struct cgroup *cgroup)
{
	const int64_t cache = value_subtract(cgroup->file, cgroup->shmem);

	return cache == UNKNOWN || cache > 0 ? cache : 0;
}

/* The first release stored only its page cache. */
static inline int64_t cgroup_reclaimable(const struct cgroup *cgroup)
{
	return cgroup->reclaimable != UNKNOWN ? cgroup->reclaimable : cgroup_cache(cgroup);
}

/* What only swap or a kill can take from it. */
static inline int64_t cgroup_unreclaimable(const struct cgroup *cgroup)
{
	const int64_t rest = value_subtract(cgroup->usage, cgroup_reclaimable(cgroup));

	return rest == UNKNOWN || rest > 0 ? rest : 0;
}

/* For qsort() and bsearch(). A removed cgroup follows the living one of the same path. */
int cgroup_compare_paths(const void *left, const void *right);

/* Sets `effective_limit`. `parent` is NULL at the top. */
void cgroup_inherit_limit(struct cgroup *cgroup, const struct cgroup *parent);
