// SPDX-License-Identifier: MIT
/* Lists the slots of a slab cache from the sweep's marks. */
#include "account/holders/mm/slab_scan.h"

#include <string.h>

#include "base/hash.h"

#define CACHE_NAME_BYTES 64
#define ALIGNMENT_MAX 64 /* a cache line */

struct scan {
	struct holder_context *ctx;
	uint64_t cache; /* 0 if none has the name, as it was merged with another */
	uint64_t slot_bytes;
	uint64_t step; /* from one listed slot to the next, on average */
	uint64_t passed;
	uint64_t next;
	struct addresses *out;
};

const char *slab_cache_name(struct holder_context *ctx, uint64_t cache)
{
	char name[CACHE_NAME_BYTES];

	read_string(ctx->reader, read_field(ctx->reader, cache, "kmem_cache.name"), name,
		    sizeof(name));
	return *name ? names_add(ctx->names, name) : NULL;
}

/* An entry keeps the name that was read for it. */
static const char *name_of(struct holder_context *ctx, struct entry *cache)
{
	if (!cache->holding.name)
		cache->holding.name = slab_cache_name(ctx, cache->key);
	return cache->holding.name ?: "";
}

entry_id slab_cache_named(struct holder_context *ctx, const char *name)
{
	ARRAY_FOR_EACH(entry, &ctx->ledger->entries)
		if (entry->pool == POOL_SLAB && strcmp(name_of(ctx, entry), name) == 0)
			return entry - ctx->ledger->entries.items;
	return 0;
}

int64_t slab_cache_bytes(struct holder_context *ctx, const char *name, uint64_t object_bytes)
{
	const entry_id named = slab_cache_named(ctx, name);
	int64_t largest = 0;

	if (named)
		return holding_of(ctx, named)->bytes;
	ARRAY_FOR_EACH(entry, &ctx->ledger->entries)
		if (entry->pool == POOL_SLAB && entry->holding.bytes > largest &&
		    read_field(ctx->reader, entry->key, "kmem_cache.refcount") > 1 &&
		    read_field(ctx->reader, entry->key, "kmem_cache.size") - object_bytes <
			    ALIGNMENT_MAX)
			largest = entry->holding.bytes;
	return largest;
}

static int add_slots(void *context, entry_id id, uint64_t pfn, uint64_t pages)
{
	struct scan *scan = context;
	struct reader *reader = scan->ctx->reader;
	uint64_t cache = ledger_entry(scan->ctx->ledger, id)->key;
	uint64_t stride = read_field(reader, cache, "kmem_cache.size");
	uint64_t first = geometry_direct(reader->geometry, pfn) +
			 read_field(reader, cache, "kmem_cache.red_left_pad");
	const uint64_t end = scan->passed + (stride ? pages * PAGE_BYTES / stride : 0);

	/* Uneven steps, so that a sample does not fall in with a pattern. */
	for (; scan->next < end; scan->next += 1 + hash_mix(scan->next) % (2 * scan->step - 1))
		if (!addresses_are_full(reader, scan->out) &&
		    addresses_add(scan->out, first + (scan->next - scan->passed) * stride))
			return -ENOMEM;
	scan->passed = end;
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
		.cache = ledger_entry(ctx->ledger, slab_cache_named(ctx, name))->key,
		.slot_bytes = roundup(object_bytes, sizeof(uint64_t)),
		.step = 1,
		.out = out,
	};

	return ledger_each_block(ctx->ledger, can_hold_objects, add_slots, &scan);
}

int sample_slab_slots(struct holder_context *ctx, entry_id cache, size_t most,
		      struct addresses *out)
{
	const struct entry *entry = ledger_entry(ctx->ledger, cache);
	const uint64_t stride = read_field(ctx->reader, entry->key, "kmem_cache.size");
	struct scan scan = {
		.ctx = ctx,
		.cache = entry->key,
		.step = entry->swept_bytes / MAX(stride, 1) / most + 1,
		.out = out,
	};
	int err = ledger_each_block(ctx->ledger, can_hold_objects, add_slots, &scan);

	out->added = scan.passed;
	return err;
}

/* The stride of the vector varies, so only its first charge is ever read. */
uint64_t slab_charge_vector(struct reader *reader, uint64_t slab)
{
	uint64_t vector = read_field(
		reader, slab, "slab.obj_exts|slab.memcg_data|page.memcg_data|page.obj_cgroups");

	if (!(vector & MEMCG_DATA_OBJECTS) ||
	    (has_field(reader, "slab.obj_exts_needs_objcg") &&
	     !read_field(reader, slab, "slab.obj_exts_needs_objcg")))
		return 0;
	return vector & ~MEMCG_DATA_FLAGS;
}

uint64_t slab_memcg_near(struct holder_context *ctx, uint64_t address)
{
	struct reader *reader = ctx->reader;
	struct page_info page;
	uint64_t pfn, vector;

	if (!reader_pfn(reader, address, &pfn))
		return 0;
	pfn = page_find_head(reader, &ctx->census->layout, pfn, &page);
	if (page.kind != PAGE_SLAB)
		return 0;
	vector = slab_charge_vector(reader, geometry_struct_page(reader->geometry, pfn));
	return read_field(reader, read_word(reader, vector), "obj_cgroup.memcg");
}
