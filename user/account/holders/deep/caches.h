/* SPDX-License-Identifier: MIT */
/* Which slab caches a climb goes through. The tables are by entry. */
#pragma once

#include "account/holders/deep/graph.h"

struct caches {
	const struct graph *graph;
	entry_id cache_of_caches;
	bool *generic;	/* many kinds of object share it, so its name says little */
	bool *passable; /* generic, or not one of the kernel's own */
};

int caches_init(struct caches *caches, struct graph *graph);
void caches_free(struct caches *caches);

/* The entry of the kmem_cache that a word points to, or 0. */
entry_id cache_at(const struct caches *caches, uint64_t word);
