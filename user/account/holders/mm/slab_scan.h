/* SPDX-License-Identifier: MIT */
/* Finds objects that no root leads to, by going through the slabs of their cache. */
#pragma once

#include "account/holders/holder.h"

/*
 * Appends the address of every slot, free or in use, of the cache of that name. If it was merged
 * into another, those are the slots of every cache of the same size. The caller must recognise
 * its objects.
 */
int collect_slab_slots(struct holder_context *ctx, const char *name, uint64_t object_bytes,
		       struct addresses *out);

/* About `most` of the slots of a cache, spread over all its slabs. `added` is then how many it has.
 */
int sample_slab_slots(struct holder_context *ctx, entry_id cache, size_t most,
		      struct addresses *out);

/* The entry of the cache of that name, or 0. */
entry_id slab_cache_named(struct holder_context *ctx, const char *name);

/* The size of the cache of that name or, if it was merged, of the largest that can be it. */
int64_t slab_cache_bytes(struct holder_context *ctx, const char *name, uint64_t object_bytes);

/* The mem_cgroup that is charged for the first object of the slab around an address, or 0. */
uint64_t slab_memcg_near(struct holder_context *ctx, uint64_t address);

/* Where the charges of a slab's objects start. `slab` is its struct page. */
uint64_t slab_charge_vector(struct reader *reader, uint64_t slab);

const char *slab_cache_name(struct holder_context *ctx, uint64_t cache);
