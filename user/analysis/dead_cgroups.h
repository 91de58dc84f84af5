/* SPDX-License-Identifier: MIT */
/* Cgroups that were removed but cannot be freed, and the holdings that pin them. */
#pragma once

#include "model/snapshot.h"

struct remnant {
	const struct cgroup *cgroup;
	const struct holding *largest_pin; /* NULL if no holding is charged to it */
	size_t pins;
};

/* Empty when zeroed. */
struct remnants {
	ARRAY(struct remnant) list; /* by ascending id */
	const struct holding *largest_pin;
	int64_t pinned_bytes;
};

/* Returns 0 or -ENOMEM. */
int remnants_fill(struct remnants *remnants, const struct snapshot *snapshot);
void remnants_free(struct remnants *remnants);

/* NULL unless a removed cgroup has this id. */
struct remnant *remnants_find(const struct remnants *remnants, int64_t id);
