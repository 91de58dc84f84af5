// SPDX-License-Identifier: MIT
/* Adds the objects up by owner, and then moves those whose sum is worth a row. */
#include "account/holders/deep/tally.h"

#include <inttypes.h>

#include "account/cgroup_name.h"
#include "account/holders/sums.h"
#include "base/hash.h"

/* Less than this stays in the row of its cache or caller, which says something too. */
#define NAMED_ROW_BYTES_MIN ((int64_t)128 << 10)

enum sort {
	SORT_PAGES,
	SORT_LARGE_KMALLOC,
	SORT_OBJECTS,
	SORT_VMALLOC,
};

static const struct {
	const char *key;
	const char *noun;
	enum line line;
} sorts[] = {
	[SORT_PAGES] = { "pages", "pages", LINE_KERNEL_DRIVERS },
	[SORT_LARGE_KMALLOC] = { "kmalloc", "large kmalloc", LINE_KERNEL_SLAB },
	[SORT_OBJECTS] = { "slab", "slab objects", LINE_KERNEL_SLAB },
	[SORT_VMALLOC] = { "vmalloc", "vmalloc", LINE_KERNEL_VMALLOC },
};

struct group_key {
	const char *owner;
	const char *device;
	uint64_t memcg_data;
	entry_id source; /* only for leaks */
	uint16_t kind;
	uint16_t sort;
};

struct group {
	UT_hash_handle hh;
	struct group_key key;
	int64_t bytes;
	int64_t objects;
	const struct chain *chain; /* that has the most bytes */
	struct leak_samples samples;
	entry_id id;
};

struct tally {
	const struct deep_results *results;
	struct holder_context *ctx;
	struct group *groups;
	struct group *recent;
	/* By entry: what holders have taken by count, and so cannot be pointed at. */
	int64_t *counted_bytes;
};

static enum sort sort_of(const struct tally *tally, const struct block *block)
{
	const enum line line = ledger_entry(tally->ctx->ledger, block->entry)->line;

	if (block->kind == BLOCK_SLAB)
		return SORT_OBJECTS;
	if (line == LINE_KERNEL_SLAB)
		return SORT_LARGE_KMALLOC;
	return line == LINE_KERNEL_VMALLOC ? SORT_VMALLOC : SORT_PAGES;
}

/* An area that a module asked for has its name already, and so has a module's own. */
static bool area_wants_owner(const struct tally *tally, const struct block *block)
{
	const struct entry *entry = ledger_entry(tally->ctx->ledger, block->entry);

	return kind_is(entry->holding.kind, KIND_VMALLOC) && entry->line == LINE_KERNEL_VMALLOC &&
	       !entry->holding.module && !entry->wants_owner &&
	       !modules_find(tally->results->modules, block->address);
}

/* False if the object stays where it is. */
static bool classify(const struct tally *tally, const struct block *block, uint32_t object,
		     struct group_key *key)
{
	const struct deep_results *results = tally->results;
	const uint8_t flags = results->graph->flags[object];
	const struct chain *driver, *device;

	*key = (struct group_key){ .sort = sort_of(tally, block) };
	if (block->kind == BLOCK_PAGES && key->sort != SORT_VMALLOC)
		key->memcg_data = ledger_entry(tally->ctx->ledger, block->entry)->memcg_data;
	driver = climb_result(results->drivers, results->drivers->labels[object]);
	key->owner = driver ? driver->owner.name : NULL;
	if (results->leaks_known && !(flags & OBJECT_SOUND) && key->sort != SORT_VMALLOC) {
		key->kind = KIND_UNREFERENCED;
		key->source = block->entry;
		return true;
	}
	if (!driver || flags & OBJECT_FREE ||
	    (block->kind == BLOCK_SLAB && !results->caches->generic[block->entry]) ||
	    (block->kind == BLOCK_AREA && !area_wants_owner(tally, block)))
		return false;
	if (driver->owner.kind == CHAIN_KERNEL) {
		key->kind = KIND_VARIABLE;
		return block->kind == BLOCK_PAGES;
	}
	device = climb_result(results->devices, results->devices->labels[object]);
	key->kind = KIND_DRIVER;
	key->device = device ? device->owner.name : NULL;
	return true;
}

/* Of the pages in a range of vmalloc, those that an entry has. */
static int64_t mapped_bytes(struct holder_context *ctx, uint64_t start, uint64_t end, entry_id id)
{
	int64_t bytes = 0;

	for (uint64_t pfn; start < end && reader_pfn(ctx->reader, start, &pfn); start += PAGE_BYTES)
		bytes += ledger_entry_of(ctx->ledger, pfn) == id ? PAGE_BYTES : 0;
	return bytes;
}

static int64_t object_bytes(const struct tally *tally, const struct block *block)
{
	if (block->kind == BLOCK_AREA)
		return mapped_bytes(tally->ctx, block->address,
				    block->address + block->pages * PAGE_BYTES, block->entry);
	return block->kind == BLOCK_SLAB ? tally->results->graph->sources[block->entry].stride :
					   (int64_t)(block->pages * PAGE_BYTES);
}

static struct group *find_group(struct tally *tally, const struct group_key *key)
{
	if (!tally->recent || memcmp(&tally->recent->key, key, sizeof(*key)) != 0)
		HASH_FIND(hh, tally->groups, key, sizeof(*key), tally->recent);
	return tally->recent;
}

static int add_object(struct tally *tally, const struct target *target, const struct group_key *key)
{
	struct climb *drivers = tally->results->drivers;
	struct chain *chain = chain_at(&drivers->chains, drivers->labels[target->object]);
	const int64_t bytes = object_bytes(tally, target->block);
	struct group *group = find_group(tally, key);
	size_t slot;

	if (!group) {
		group = calloc(1, sizeof(*group));
		if (!group)
			return -ENOMEM;
		group->key = *key;
		HASH_ADD(hh, tally->groups, key, sizeof(*key), group);
		if (!HASH_ADDED(group)) {
			free(group);
			return -ENOMEM;
		}
	}
	group->bytes += bytes;
	chain->bytes += bytes;
	if (key->owner && (!group->chain || chain->bytes > group->chain->bytes))
		group->chain = chain;
	slot = group->objects < LEAK_SAMPLES ? group->samples.count++ :
					       hash_mix(group->objects) % (group->objects + 1);
	if (slot < LEAK_SAMPLES)
		group->samples.objects[slot] = *target;
	group->objects++;
	return 0;
}

static void name_leak(struct tally *tally, const struct group *group, int64_t cgroup)
{
	struct holder_context *ctx = tally->ctx;
	const struct group_key *key = &group->key;
	const char *noun = chain_noun(ctx, key->source);
	const char *site = ledger_entry(ctx->ledger, key->source)->pool == POOL_SITE ?
				   holding_of(ctx, key->source)->name :
				   NULL;
	const char *symbol =
		key->sort == SORT_PAGES ? NULL : leak_hint(tally->results, &group->samples);
	const char *hint = "";

	if (symbol)
		hint = names_format(ctx->names, " (they point to %s)", symbol);
	else if (key->owner)
		hint = names_format(ctx->names, " (with a trace of %s)", key->owner);
	hold_as(ctx, group->id, KIND_UNREFERENCED,
		names_format(ctx->names, "unreferenced %s%s%s", site ?: noun,
			     key->sort == SORT_OBJECTS ? " objects" : "", hint),
		"%s:%s:%" PRId64, site ?: noun, key->owner ?: "", cgroup);
}

static void name_owned(struct tally *tally, const struct group *group, int64_t cgroup)
{
	struct holder_context *ctx = tally->ctx;
	const struct group_key *key = &group->key;
	const char *name =
		names_format(ctx->names, "%s of %s%s", sorts[key->sort].noun,
			     key->kind == KIND_VARIABLE ? "the kernel's " : "", key->owner);

	if (key->device)
		name = names_format(ctx->names, "%s (%s)", name, key->device);
	hold_as(ctx, group->id, key->kind, name, "%s:%s:%s:%" PRId64, key->owner, key->device ?: "",
		sorts[key->sort].key, cgroup);
	holding_of(ctx, group->id)->module = key->kind == KIND_DRIVER ? key->owner : NULL;
	holding_of(ctx, group->id)->device = key->device;
}

static void open_group(struct tally *tally, struct group *group)
{
	struct holder_context *ctx = tally->ctx;
	const struct chains *chains = &tally->results->drivers->chains;
	const struct group_key *key = &group->key;
	const int64_t cgroup =
		MAX(memcg_id(ctx->reader, memcg_of_charge(ctx->reader, key->memcg_data)), 0);
	enum line line = sorts[key->sort].line;

	if ((key->sort != SORT_PAGES && group->bytes < NAMED_ROW_BYTES_MIN) ||
	    !sums_admit(ctx, group->bytes))
		return;
	if (key->sort == SORT_PAGES && key->kind != KIND_DRIVER)
		line = key->kind == KIND_VARIABLE ? LINE_KERNEL_OTHER :
						    LINE_UNACCOUNTED_UNREFERENCED;
	group->id = ledger_open(ctx->ledger, line);
	if (key->kind == KIND_UNREFERENCED)
		name_leak(tally, group, cgroup);
	else
		name_owned(tally, group, cgroup);
	if (group->chain)
		holding_of(ctx, group->id)->chain =
			chain_text(ctx, chains, group->chain - chains->list.items);
}

static int move_object(struct tally *tally, const struct target *target,
		       const struct group_key *key)
{
	struct ledger *ledger = tally->ctx->ledger;
	const struct group *group = find_group(tally, key);
	const struct block *block = target->block;
	int64_t *counted = &tally->counted_bytes[block->entry];
	int64_t bytes, moved;

	if (!group || !group->id)
		return 0;
	bytes = object_bytes(tally, block);
	/* The page tables of an IOMMU, say, are in a counter and need have no pointer. */
	if (key->kind == KIND_UNREFERENCED && *counted > 0) {
		*counted -= bytes;
		return 0;
	}
	if (block->kind == BLOCK_AREA)
		moved = ledger_move(ledger, block->entry, group->id, bytes);
	else
		moved = ledger_move_on_node(
			ledger,
			geometry_range(ledger->geometry, block_pfn(tally->results->graph, block))
				->node,
			block->entry, group->id, bytes);
	ledger_entry(ledger, group->id)->memcg_data = key->memcg_data;
	holding_of(tally->ctx, group->id)->count += moved > 0;
	return 0;
}

static int each_object(struct tally *tally,
		       int (*visit)(struct tally *tally, const struct target *target,
				    const struct group_key *key))
{
	const struct graph *graph = tally->results->graph;
	int err = 0;

	ARRAY_FOR_EACH(block, &graph->blocks) {
		const uint32_t end = block->first + block_objects(graph, block);
		struct target target = { .block = block, .object = block->first };
		struct group_key key;

		for (; target.object < end && !err; target.object++)
			if (classify(tally, block, target.object, &key))
				err = visit(tally, &target, &key);
	}
	return err;
}

static void find_counted_bytes(struct tally *tally)
{
	const struct graph *graph = tally->results->graph;

	for (entry_id id = 1; id < graph->source_count; id++)
		if (graph->sources[id].kind == BLOCK_PAGES)
			tally->counted_bytes[id] = -holding_of(tally->ctx, id)->bytes;
	ARRAY_FOR_EACH(block, &graph->blocks)
		if (block->kind == BLOCK_PAGES)
			tally->counted_bytes[block->entry] += (int64_t)(block->pages * PAGE_BYTES);
}

/* Takes the modules' own code and data out of the row of the loader. */
static void hold_module_images(struct tally *tally)
{
	struct holder_context *ctx = tally->ctx;

	ARRAY_FOR_EACH(range, &tally->results->modules->ranges) {
		const struct vmalloc_area *area = vmalloc_area_at(ctx, range->start);
		const char *name = module_as_owner(ctx, range->module).name;
		const int64_t bytes = area ? mapped_bytes(ctx, range->start,
							  MIN(range->end, area->end), area->entry) :
					     0;
		entry_id id;

		if (!bytes || !area->entry || !sums_admit(ctx, bytes))
			continue;
		id = ledger_open(ctx->ledger, LINE_KERNEL_VMALLOC);
		hold_as(ctx, id, KIND_DRIVER, names_format(ctx->names, "code and data of %s", name),
			"%s::code", name);
		holding_of(ctx, id)->module = name;
		ledger_move(ctx->ledger, area->entry, id, bytes);
	}
}

/* Its row stays as it is, since the cache's name says more than "slab objects". */
static void name_own_cache(const struct deep_results *results, entry_id id)
{
	const struct chain *driver =
		climb_result(results->drivers, results->drivers->cache_labels[id]);
	const struct chain *device =
		climb_result(results->devices, results->devices->cache_labels[id]);
	struct holding *holding = holding_of(results->graph->ctx, id);

	holding->module = driver ? driver->owner.name : NULL;
	holding->device = driver && device ? device->owner.name : NULL;
}

int deep_tally(const struct deep_results *results)
{
	struct holder_context *ctx = results->graph->ctx;
	AUTO(memory_free) int64_t *counted = calloc(results->graph->source_count, sizeof(*counted));
	struct tally tally = { .results = results, .ctx = ctx, .counted_bytes = counted };
	int err;

	if (!counted)
		return -ENOMEM;
	find_counted_bytes(&tally);
	err = each_object(&tally, add_object);
	for (struct group *group = tally.groups; group && !err; group = group->hh.next)
		open_group(&tally, group);
	err = err ?: each_object(&tally, move_object);
	HASH_FREE_ALL(tally.groups);
	hold_module_images(&tally);
	for (entry_id id = 1; id < results->graph->source_count; id++)
		if (results->drivers->cache_labels[id])
			name_own_cache(results, id);
	return err;
}
