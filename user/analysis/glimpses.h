/* SPDX-License-Identifier: MIT */
/* The largest rows of many snapshots, small enough to go into one page. */
#pragma once

#include "analysis/view.h"

/* What several glimpses can list, such as one process. */
struct thing {
	const char *kind; /* line, process, cgroup or holding */
	const char *label;
};

struct glimpse_row {
	size_t thing; /* an index */
	int64_t bytes;
	bool estimated;
};

struct glimpse {
	size_t moment; /* an index into the history's */
	ARRAY(struct glimpse_row) rows;
	/* For each table, the most that a row can have had which is not listed. May be UNKNOWN. */
	int64_t floors[TABLE_COUNT];
};

/* Empty when zeroed. */
struct glimpses {
	ARRAY(struct glimpse) list;
	ARRAY(struct thing) things;
	struct thing_key *keys;
	struct names names;
};

/* Returns 0 or -ENOMEM. */
int glimpses_add(struct glimpses *glimpses, size_t moment, const struct snapshot *snapshot,
		 const struct filter *filter);
void glimpses_free(struct glimpses *glimpses);
