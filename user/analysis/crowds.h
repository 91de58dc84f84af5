/* SPDX-License-Identifier: MIT */
/*
 * A crowd is many processes of one name, of which none stands out. Each alone would be too small
 * for the first screen, so they are one row, and so is what they hold.
 */
#pragma once

#include "analysis/holding_group.h"
#include "analysis/view.h"

#define CROWD_MIN 4

/* One with a quarter of what all of its name have keeps its own row. */
static inline bool crowd_takes(int64_t own_bytes, int64_t all_bytes)
{
	return own_bytes * 4 < all_bytes;
}

/* A process, or the sums of a crowd with the pid, `shared` and `virtual` of its largest member. */
struct owner {
	struct process process; /* first, so that it has a process's columns */
	int64_t members;
	bool spread; /* they are in several cgroups */
};

struct owners {
	ARRAY(struct owner) list;
};

/* What it maps, by its weighted size, and what it holds. */
int64_t process_cost(const struct process *process);

/* Lists the costliest first, with crowds if asked. Returns 0 or -ENOMEM. */
int owners_fill(struct owners *owners, const struct selection *processes, bool crowds);
void owners_free(struct owners *owners);

/* Joins the groups of one kind that a crowd holds, and the parts of one slab cache. Sorts anew. */
void holding_groups_join_crowds(struct holding_groups *groups, const struct snapshot *snapshot);

/*
 * Gathers all holdings that pass the view's filter, whatever --top has cut, and unless the snapshot
 * is verbose joins the crowds. Returns 0 or -ENOMEM.
 */
int holding_groups_of_view(struct holding_groups *groups, const struct view *view);
