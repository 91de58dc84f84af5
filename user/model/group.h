/* SPDX-License-Identifier: MIT */
/* Processes summed by what they have in common. */
#pragma once

#include "base/names.h"
#include "model/process.h"
#include "model/selection.h"

enum grouping {
	BY_PROCESS,
	BY_COMM,
	BY_USER,
	BY_CGROUP,
	BY_EXE,
	BY_UNIT,
	BY_CONTAINER,
	BY_POD,
	BY_TREE,
	BY_COUNT,
};

extern const char *const grouping_names[BY_COUNT];

/* A sum is unknown if any of its terms is. */
struct group {
	const char *name; /* NULL gathers the processes for which it is unknown */
	int64_t processes;
	struct usage usage;
	int64_t resident;
	struct parts parts;
	int64_t threads;
	int64_t map_count;
	int64_t page_tables;
	int64_t held;
	struct traced traced;
};

/* Empty when zeroed. */
struct groups {
	ARRAY(struct group) rows;
	struct names names;
};

/*
 * Sums the processes of the filter's snapshot that pass it; BY_PROCESS makes no groups. A tree is a
 * child of init, or the topmost process that the filter picks, with its descendants. Returns 0 or
 * -ENOMEM.
 */
int groups_fill(struct groups *groups, const struct filter *filter, enum grouping by);
void groups_free(struct groups *groups);
