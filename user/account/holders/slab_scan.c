// SPDX-License-Identifier: MIT
/* Lists the slots of a slab cache from the sweep's marks. */
#include "account/holders/slab_scan.h"

#include <string.h>

#define CACHE_NAME_BYTES 64

struct scan {
	struct hunt *hunt;
	bool *wanted; /* by entry */
	struct addresses *out;
};

const char *slab_cache_name(struct hunt *hunt, uint64_t cache)
{
	char name[CACHE_NAME_BYTES];

	read_string(hunt->reader, read_field(hunt->reader, cache, "kmem_cache.name"), name,
		    sizeof(name));
	return name[0] ? names_add(hunt->names, name) : NULL;
}

static int add_slots(void *context, entry_id id, uint64_t pfn, uint64_t pages)
{
	struct scan *scan = context;
	struct reader *reader = scan->hunt->reader;
	uint64_t cache = ledger_entry(scan->hunt->ledger, id)->key, stride, first;

	if (!scan->wanted[id])
		return 0;
	stride = read_field(reader, cache, "kmem_cache.size");
	first = geometry_direct(reader->geometry, pfn) +
		read_field(reader, cache, "kmem_cache.red_left_pad");
	for (uint64_t i = 0; stride && i < pages * PAGE_BYTES / stride; i++)
		if (scan->out->list.count < CONTAINER_ITEMS_MAX &&
		    addresses_add(scan->out, first + i * stride))
			return -ENOMEM;
	return 0;
}

int collect_slab_slots(struct hunt *hunt, const char *name, uint64_t object_bytes,
		       struct addresses *out)
{
	size_t count = hunt->ledger->entries.count;
	AUTO(memory_free) bool *wanted = calloc(count, sizeof(*wanted));
	struct scan scan = { .hunt = hunt, .wanted = wanted, .out = out };

	if (!wanted)
		return -ENOMEM;
	for (entry_id id = 1; id < count; id++) {
		const struct entry *entry = ledger_entry(hunt->ledger, id);
		const char *own =
			entry->pool == POOL_SLAB ? slab_cache_name(hunt, entry->key) : NULL;

		if (!own)
			continue;
		if (strcmp(own, name) == 0) {
			memset(wanted, 0, count * sizeof(*wanted));
			wanted[id] = true;
			break;
		}
		wanted[id] = read_field(hunt->reader, entry->key, "kmem_cache.size") ==
			     roundup(object_bytes, sizeof(uint64_t));
	}
	return ledger_each_block(hunt->ledger, add_slots, &scan);
}
