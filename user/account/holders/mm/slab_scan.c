// SPDX-License-Identifier: MIT
/* Lists the slots of a slab cache from the sweep's marks. */
#include "account/holders/mm/slab_scan.h"

#include <string.h>

#define CACHE_NAME_BYTES 64

struct scan {
	struct holder_context *ctx;
	uint64_t cache; /* 0 if none has the name, as it was merged with another */
	uint64_t slot_bytes;
	struct addresses *out;
};

static const char *read_name(struct holder_context *ctx, uint64_t cache,
			     char name[CACHE_NAME_BYTES])
{
	return read_string(ctx->reader, read_field(ctx->reader, cache, "kmem_cache.name"), name,
			   CACHE_NAME_BYTES);
}

const char *slab_cache_name(struct holder_context *ctx, uint64_t cache)
{
	char name[CACHE_NAME_BYTES];

	return *read_name(ctx, cache, name) ? names_add(ctx->names, name) : NULL;
}

static int add_slots(void *context, entry_id id, uint64_t pfn, uint64_t pages)
{
	struct scan *scan = context;
	struct reader *reader = scan->ctx->reader;
	uint64_t cache = ledger_entry(scan->ctx->ledger, id)->key;
	uint64_t stride = read_field(reader, cache, "kmem_cache.size");
	uint64_t first = geometry_direct(reader->geometry, pfn) +
			 read_field(reader, cache, "kmem_cache.red_left_pad");

	for (uint64_t i = 0; stride && i < pages * PAGE_BYTES / stride; i++)
		if (!addresses_are_full(reader, scan->out) &&
		    addresses_add(scan->out, first + i * stride))
			return -ENOMEM;
	return 0;
}

static uint64_t cache_named(struct holder_context *ctx, const char *name)
{
	char own[CACHE_NAME_BYTES];

	ARRAY_FOR_EACH(entry, &ctx->ledger->entries)
		if (entry->pool == POOL_SLAB && strcmp(read_name(ctx, entry->key, own), name) == 0)
			return entry->key;
	return 0;
}

static bool can_hold_objects(void *context, const struct entry *entry)
{
	const struct scan *scan = context;

	if (entry->pool != POOL_SLAB)
		return false;
	if (scan->cache)
		return entry->key == scan->cache;
	return read_field(scan->ctx->reader, entry->key, "kmem_cache.size") == scan->slot_bytes;
}

int collect_slab_slots(struct holder_context *ctx, const char *name, uint64_t object_bytes,
		       struct addresses *out)
{
	struct scan scan = {
		.ctx = ctx,
		.cache = cache_named(ctx, name),
		.slot_bytes = roundup(object_bytes, sizeof(uint64_t)),
		.out = out,
	};

	return ledger_each_block(ctx->ledger, can_hold_objects, add_slots, &scan);
}
