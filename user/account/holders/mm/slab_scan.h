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

const char *slab_cache_name(struct holder_context *ctx, uint64_t cache);
