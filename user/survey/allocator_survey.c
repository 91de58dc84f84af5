// SPDX-License-Identifier: MIT
/* One function for each kind of allocator makes its rows and names its global counter. */
#include "survey/allocator_survey.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/hash.h"

/* The vmalloc areas of one caller. */
struct vmalloc_caller {
	UT_hash_handle hh;
	const char *name; /* pooled, so the pointer is the key */
	struct fill fill;
};

static int64_t page_bytes(const struct allocator_survey *survey)
{
	return survey->counters->page_bytes;
}

static bool is_possible(struct allocator_survey *survey, int64_t count, int64_t unit)
{
	return value_tally(&survey->listed, count, unit);
}

/* `sum` is what the rows have of the counter. A source that could not be read gives `err`. */
static int add_total(struct allocator_survey *survey, enum allocator_kind kind, int err,
		     struct allocator_total total)
{
	struct allocator_total *row;

	if (err == -ENOMEM || !(row = ARRAY_PUSH(&survey->snapshot->allocators.totals)))
		return -ENOMEM;
	survey->listed = 0;
	*row = total;
	row->kind = allocator_kinds[kind];
	row->fill =
		err ? fill_opaque(UNKNOWN) : allocators_sum(&survey->snapshot->allocators, kind);
	if (err || kind != ALLOCATOR_ZONE)
		row->sum = row->fill.committed;
	row->difference = value_subtract(row->sum, row->kernel);
	return err ? snapshot_add_blind_spot(
			     survey->snapshot,
			     "The kernel's list for the allocator %s cannot be read: %s.",
			     row->kind, strerror(-err)) :
		     0;
}

static const char *zone_name(struct allocator_survey *survey, int64_t node, const char *name)
{
	return names_format(&survey->snapshot->names, "node%lld/%s", (long long)node, name);
}

int survey_free_blocks(struct allocator_survey *survey, int64_t node, const char *zone,
		       int64_t order, int64_t blocks)
{
	struct free_blocks *row;

	if (!is_possible(survey, blocks, page_bytes(survey) << order))
		return -ERANGE;
	row = ARRAY_PUSH(&survey->snapshot->allocators.free_blocks);
	if (!row)
		return -ENOMEM;
	*row = (struct free_blocks){ zone_name(survey, node, zone), order, blocks,
				     blocks * (page_bytes(survey) << order) };
	return 0;
}

/* Free memory that the kernel initialises late. It lies in a node's highest zones. */
static int64_t uninitialised_bytes(const struct allocator_survey *survey, const struct zone *zone)
{
	int64_t bytes = 0;

	ARRAY_FOR_EACH(node, &survey->snapshot->nodes)
		if (node->id == zone->node)
			bytes = MAX(node->sheet.lines[LINE_FREE_UNINITIALISED], 0);
	ARRAY_FOR_EACH(higher, &survey->counters->zones)
		if (higher->node == zone->node && higher > zone)
			bytes -= MAX(higher->present - higher->managed, 0) * page_bytes(survey);
	return MAX(MIN(bytes, (zone->present - zone->managed) * page_bytes(survey)), 0);
}

static int describe_zones(struct allocator_survey *survey, int err)
{
	struct allocator_total total = { .counter = "MemFree",
					 .kernel = survey->counters->mem_free };
	bool listed = !err;

	ARRAY_FOR_EACH(zone, &survey->counters->zones) {
		const char *name = zone_name(survey, zone->node, zone->name);
		int64_t late = uninitialised_bytes(survey, zone);
		int64_t free = late + (listed ? 0 : zone->free * page_bytes(survey));
		struct fill fill = { .reserved = zone->spanned * page_bytes(survey),
				     .committed = zone->present * page_bytes(survey) };

		ARRAY_FOR_EACH(blocks, &survey->snapshot->allocators.free_blocks)
			free += listed && blocks->zone == name ? blocks->bytes : 0;
		total.sum += free;
		fill.overhead = (zone->present - zone->managed) * page_bytes(survey) - late;
		/* The files are read one after the other, so a free page can show in both. */
		fill.unused = MIN(free + zone->percpu_free * page_bytes(survey),
				  fill.committed - fill.overhead);
		fill.used = fill.committed - fill.overhead - fill.unused;
		fill.blocks = fill.used / page_bytes(survey);
		if (allocators_add(&survey->snapshot->allocators, ALLOCATOR_ZONE, name, fill,
				   page_bytes(survey)))
			return -ENOMEM;
	}
	return add_total(survey, ALLOCATOR_ZONE, err, total);
}

/* Takes the row of that name off the list, and adds it to `fill`. */
static void absorb_namesake(struct allocators *allocators, const char *name, struct fill *fill)
{
	ARRAY_FOR_EACH(row, &allocators->rows) {
		if (row->name != name || !allocator_is(row, ALLOCATOR_SLAB))
			continue;
		fill->reserved += row->fill.reserved;
		fill->committed += row->fill.committed;
		fill->used += row->fill.used;
		fill->unused += row->fill.unused;
		fill->overhead += row->fill.overhead;
		fill->blocks += row->fill.blocks;
		*row = allocators->rows.items[--allocators->rows.count];
		return;
	}
}

int survey_slab_cache(const struct slab_cache *cache, void *context)
{
	struct allocator_survey *survey = context;
	const char *name = slab_common_name(&survey->snapshot->names, cache->name);
	struct fill fill = { 0 };
	int64_t pages = 0;

	if (!value_tally(&pages, cache->objects, cache->pages_per_slab))
		return -ERANGE;
	/* By objects, not by slabs: a slab is smaller than usual if memory was fragmented. */
	pages = howmany(pages, cache->objects_per_slab);
	if (!is_possible(survey, pages, page_bytes(survey)) ||
	    !is_possible(survey, cache->objects, cache->object_bytes ?: 1))
		return -ERANGE;
	fill.committed = pages * page_bytes(survey);
	fill.reserved = fill.committed;
	fill.blocks = MIN(cache->active_objects, cache->objects);
	fill.used = fill.blocks * cache->object_bytes;
	fill.unused = cache->objects * cache->object_bytes - fill.used;
	fill.overhead = fill.committed - fill.used - fill.unused;
	if (strncmp(name, "kmalloc-", strlen("kmalloc-")) == 0)
		absorb_namesake(&survey->snapshot->allocators, name, &fill);
	return allocators_add(&survey->snapshot->allocators, ALLOCATOR_SLAB, name, fill,
			      cache->object_bytes);
}

static int describe_slab(struct allocator_survey *survey, int err)
{
	return add_total(
		survey, ALLOCATOR_SLAB, err,
		(struct allocator_total){ .counter = "Slab", .kernel = survey->counters->slab });
}

static struct vmalloc_caller *find_caller(struct allocator_survey *survey, const char *name)
{
	AUTO(memory_free) struct vmalloc_caller *added = NULL;
	struct vmalloc_caller *caller;

	HASH_FIND_PTR(survey->callers, &name, caller);
	if (caller || !(added = calloc(1, sizeof(*added))))
		return caller;
	added->name = name;
	HASH_ADD_PTR(survey->callers, name, added);
	return HASH_ADDED(added) ? MOVE(added) : NULL;
}

int survey_vmalloc_area(struct allocator_survey *survey, const char *caller, int64_t bytes,
			int64_t pages)
{
	struct vmalloc_caller *sum;

	if (!is_possible(survey, bytes, 1) || !is_possible(survey, pages, page_bytes(survey)))
		return -ERANGE;
	sum = find_caller(survey, names_add(&survey->snapshot->names, caller));
	if (!sum)
		return -ENOMEM;
	sum->fill.reserved += bytes;
	sum->fill.blocks++;
	sum->fill.committed += pages * page_bytes(survey);
	sum->fill.used = sum->fill.committed;
	return 0;
}

static int describe_vmalloc(struct allocator_survey *survey, int err)
{
	for (struct vmalloc_caller *caller = survey->callers; caller && !err;
	     caller = caller->hh.next)
		err = allocators_add(&survey->snapshot->allocators, ALLOCATOR_VMALLOC, caller->name,
				     caller->fill, UNKNOWN);
	return add_total(survey, ALLOCATOR_VMALLOC, err,
			 (struct allocator_total){ .counter = "VmallocUsed",
						   .kernel = survey->counters->vmalloc });
}

/* The census has found the chunks that were added after boot. The rest shows only in the count. */
static int describe_percpu(struct allocator_survey *survey)
{
	int64_t all = survey->counters->percpu;
	int64_t rest = value_subtract(
		all, allocators_sum(&survey->snapshot->allocators, ALLOCATOR_PERCPU).committed);
	int err = 0;

	if (rest > 0 || rest == UNKNOWN)
		err = allocators_add(&survey->snapshot->allocators, ALLOCATOR_PERCPU,
				     rest == all ? "all chunks" : "first chunk", fill_opaque(rest),
				     UNKNOWN);
	return add_total(survey, ALLOCATOR_PERCPU, err,
			 (struct allocator_total){ .counter = "Percpu", .kernel = all });
}

static int64_t possible_pages(struct allocator_survey *survey, int64_t pages, int64_t size)
{
	return is_possible(survey, pages, size) ? pages : UNKNOWN;
}

int survey_huge_pool(struct allocator_survey *survey, const struct huge_pool *pool)
{
	const int64_t size = pool->page_bytes, pages = possible_pages(survey, pool->pages, size);
	const int64_t free = possible_pages(survey, pool->free, size);
	const int64_t surplus = possible_pages(survey, pool->surplus, size);
	const int64_t growth =
		surplus != UNKNOWN && pool->overcommit > surplus ? pool->overcommit - surplus : 0;
	const struct fill fill = {
		.reserved =
			value_scale(value_add(pages, possible_pages(survey, growth, size)), size),
		.committed = value_scale(pages, size),
		.used = value_scale(value_subtract(pages, free), size),
		.unused = value_scale(free, size),
		.blocks = value_subtract(pages, free),
	};

	if (size <= 0)
		return -ERANGE;
	return allocators_add(
		&survey->snapshot->allocators, ALLOCATOR_HUGETLB,
		names_format(&survey->snapshot->names, "hugepages-%" PRId64 "kB", size >> 10), fill,
		size);
}

static int describe_hugetlb(struct allocator_survey *survey, int err)
{
	return add_total(survey, ALLOCATOR_HUGETLB, err,
			 (struct allocator_total){ .counter = "Hugetlb",
						   .kernel = survey->counters->hugetlb });
}

int survey_zram(struct allocator_survey *survey, const char *name, const struct zram_stat *stat)
{
	struct fill fill = fill_opaque(stat ? stat->pool_bytes : UNKNOWN);

	if (stat) {
		if (!is_possible(survey, stat->original_bytes, 1) ||
		    !is_possible(survey, stat->pool_bytes, 1) ||
		    !value_is_figure(stat->compressed_bytes) || !value_is_figure(stat->same_pages))
			return -ERANGE;
		fill.used = MIN(stat->compressed_bytes, fill.committed);
		fill.unused = fill.committed - fill.used;
		fill.blocks = stat->original_bytes / page_bytes(survey) - stat->same_pages;
	}
	return allocators_add(&survey->snapshot->allocators, ALLOCATOR_ZSMALLOC,
			      names_add(&survey->snapshot->names, name), fill, UNKNOWN);
}

int survey_zswap(struct allocator_survey *survey)
{
	if (survey->counters->zswap <= 0)
		return 0;
	return allocators_add(&survey->snapshot->allocators, ALLOCATOR_ZSMALLOC, "zswap",
			      fill_opaque(survey->counters->zswap), UNKNOWN);
}

static int describe_zsmalloc(struct allocator_survey *survey, int err)
{
	const int64_t counted = value_product(survey->counters->zsmalloc_pages, page_bytes(survey));

	return add_total(survey, ALLOCATOR_ZSMALLOC, err,
			 (struct allocator_total){ .counter = "nr_zspages", .kernel = counted });
}

int allocator_survey_run(const struct allocator_lists *lists, void *context,
			 const struct counters *counters, struct snapshot *snapshot)
{
	struct allocator_survey survey = { context, snapshot, counters, NULL, 0 };
	int err = describe_zones(&survey, lists->free_blocks(&survey));

	if (!err)
		err = describe_slab(&survey, lists->slab_caches(&survey));
	if (!err)
		err = describe_vmalloc(&survey, lists->vmalloc_areas(&survey));
	if (!err)
		err = describe_percpu(&survey);
	if (!err)
		err = describe_hugetlb(&survey, lists->huge_pools(&survey));
	if (!err)
		err = describe_zsmalloc(&survey, lists->compressed_pools(&survey));
	HASH_FREE_ALL(survey.callers);
	return err ? log_errno(err, "cannot describe the allocators") : 0;
}
