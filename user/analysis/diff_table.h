/* SPDX-License-Identifier: MIT */
/* The tables that diff and history follow from one snapshot to the next: one entry each. */
#pragma once

#include "analysis/holding_group.h"
#include "analysis/view.h"

struct diff_table {
	enum table table;
	const char *figure; /* the column that ranks a diff */
	/* Equal for the same thing. NULL if nothing can be the same. */
	const char *(*key)(struct names *names, const void *row, bool across_boots);
	/* For people, not yet safe to print. */
	const char *(*describe)(struct names *names, const struct snapshot *snapshot,
				const void *row);
	/* What history calls a row, and follows of it (UNKNOWN: nothing). NULL leaves it out. */
	const char *noun;
	int64_t (*followed_bytes)(const void *row);
	/* What stands in for `figure` and `followed_bytes` where those are unknown; or NULL. */
	const char *substitute;
	int64_t (*substitute_bytes)(const void *row);
};

struct diff_tables {
	const struct diff_table *items;
	size_t count;
};

/* In the order of output. */
extern const struct diff_tables diff_tables;

/* What tells a group from others of its name: " of nginx (812)", " in cgroup /web" or "". */
const char *holding_group_whose(struct names *names, const struct snapshot *snapshot,
				const struct holding_group *group);

/* A holding's name, with whose it is. */
const char *holding_describe(struct names *names, const struct snapshot *snapshot, const void *row);

/* An unknown id is no evidence of a reboot. */
bool boots_differ(const char *boot_id, const char *other);

/* Whether the cgroup `inner` lies below `outer`, and made nearly all of its change. */
bool cgroup_change_explains(const char *inner, int64_t inner_change, const char *outer,
			    int64_t outer_change);

/* What `describe` gives, for people: with the names of containers, pods and units. */
const char *diff_table_label(const struct diff_table *compared, struct names *names,
			     const struct snapshot *snapshot, const void *row);
