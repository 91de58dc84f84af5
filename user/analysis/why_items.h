/* SPDX-License-Identifier: MIT */
/* Lists what hangs where in a `why` tree, before any node is made. */
#pragma once

#include "analysis/why.h"

struct why_place {
	const char *cgroup;
	int64_t dead_id;	       /* tells a removed cgroup from its namesakes; else 0 */
	const struct process *process; /* without this and a cgroup, it is the kernel's */
};

/*
 * One holder's share of all holdings that have the same holders and cgroup. Files that many
 * workers share so take an item for each worker, and not one for each worker and file.
 */
struct why_item {
	struct why_place place;
	const struct holding *const *holdings; /* NULL: it stands for the process's mappings */
	size_t count;			       /* of holdings or mappings */
	size_t holder; /* its index among their references, if they have any */
};

struct why_items {
	ARRAY(struct why_item) list; /* by branch, and then by process */
	ARRAY(const struct holding *) holdings;
};

/* With `whole_processes`, one without mappings gets an item too. Returns 0 or -ENOMEM. */
int why_items_fill(struct why_items *items, const struct snapshot *snapshot,
		   const struct why_query *query);
void why_items_free(struct why_items *items);

bool why_place_is_kernel(const struct why_place *place);
/* Whether they are under one child of the root; whether they are the same. */
bool why_places_share_branch(const struct why_place *a, const struct why_place *b);
bool why_places_equal(const struct why_place *a, const struct why_place *b);
