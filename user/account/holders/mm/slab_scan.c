// SPDX-License-Identifier: MIT
/* Lists the slots of a slab cache from the sweep's marks. */
#include "account/holders/mm/slab_scan.h"

#include <string.h>

#define CACHE_NAME_BYTES 64

struct scan {
	struct hunt *hunt;
	uint64_t cache; /* 0 if none has the name, as it was merged with another */
	uint64_t slot_bytes;
	struct addresses *out;
};

static const char *read_name(struct hunt *hunt, uint64_t cache, char name[CACHE_NAME_BYTES])
{
	return read_string(hunt->reader, read_field(hunt->reader, cache, "kmem_cache.name"), name,
			   CACHE_NAME_BYTES);
}

const char *slab_cache_name(struct hunt *hunt, uint64_t cache)
{
	char name[CACHE_NAME_BYTES];

	return *read_name(hunt, cache, name) ? names_add(hunt->names, name) : NULL;
}

static int add_slots(void *context, entry_id id, uint64_t pfn, uint64_t pages)
{
	struct scan *scan = context;
	struct reader *reader = scan->hunt->reader;
	uint64_t cache = ledger_entry(scan->hunt->ledger, id)->key;
	uint64_t stride = read_field(reader, cache, "kmem_cache.size");
	uint64_t first = geometry_direct(reader->geometry, pfn) +
			 read_field(reader, cache, "kmem_cache.red_left_pad");

	for (uint64_t i = 0; stride && i < pages * PAGE_BYTES / stride; i++)
		if (!addresses_are_full(reader, scan->out) &&
		    addresses_add(scan->out, first + i * stride))
			return -ENOMEM;
	return 0;
}

static uint64_t cache_named(struct hunt *hunt, const char *name)
{
	char own[CACHE_NAME_BYTES];

	ARRAY_FOR_EACH(entry, &hunt->ledger->entries)
		if (entry->pool == POOL_SLAB && strcmp(read_name(hunt, entry->key, own), name) == 0)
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
	return read_field(scan->hunt->reader, entry->key, "kmem_cache.size") == scan->slot_bytes;
}

int collect_slab_slots(struct hunt *hunt, const char *name, uint64_t object_bytes,
		       struct addresses *out)
{
	struct scan scan = {
		.hunt = hunt,
		.cache = cache_named(hunt, name),
		.slot_bytes = roundup(object_bytes, sizeof(uint64_t)),
		.out = out,
	};

	return ledger_each_block(hunt->ledger, can_hold_objects, add_slots, &scan);
}
