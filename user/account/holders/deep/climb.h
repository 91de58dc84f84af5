/* SPDX-License-Identifier: MIT */
/*
 * Gives each object the owner that is the fewest pointers away. It goes outwards from all owners
 * at once, so that an object's nearest referrers decide, and they must agree.
 */
#pragma once

#include "account/holders/deep/caches.h"
#include "account/holders/deep/chains.h"

struct climb {
	struct graph *graph;
	struct chains chains;
	uint32_t *labels;	/* the chain of each object */
	uint32_t *cache_labels; /* and of each cache that is a driver's own, by entry */
	const struct caches *caches;
	/* If given, this climb stays among the objects that that one gave to related drivers. */
	const struct climb *within;
	unsigned int level;
	uint32_t from; /* the chain and the object whose words are being looked at */
	uint32_t from_object;
	uint64_t from_address;
};

int climb_init(struct climb *climb, struct graph *graph, const struct caches *caches,
	       int64_t budget_bytes);
void climb_destroy(struct climb *climb);

/* Makes an object a start. `distance` is 0 for the owner's own, and 1 for one that it points to. */
void climb_start_at(struct climb *climb, const struct target *target, struct chain_owner owner,
		    const char *start, unsigned int distance);

/* For the word of a variable, which is a module's or has the owner's name. */
void climb_start_from(struct climb *climb, uint64_t address, uint64_t word,
		      struct chain_owner owner);

void climb_run(struct climb *climb);

/* The chain of a label, or NULL unless that leads from an owner with a name. */
const struct chain *climb_result(const struct climb *climb, uint32_t id);

/* Of two modules the one that uses the other, or 0 if neither does. */
uint64_t module_that_depends(struct reader *reader, uint64_t first, uint64_t second);
