/* SPDX-License-Identifier: MIT */
/* A memory cgroup. Sizes are bytes and include descendants; counts are cumulative. */
#pragma once

#include <stdbool.h>

#include "base/value.h"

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
};

/* For qsort() and bsearch(). A removed cgroup follows the living one of the same path. */
int cgroup_compare_paths(const void *left, const void *right);
