// SPDX-License-Identifier: MIT
/* The allocators' lists of a dump. The survey's context is the dump. */
#include "base/cleanup.h"
#include "kernel/dump/facts.h"
#include "survey/allocator_survey.h"

#define ORDERS_MAX 16
#define VMAP_NODES_MAX 128
#define CALLER_BYTES 256
#define OBJECTS_SHIFT 16 /* slab.counters has its objects above those in use */
#define OBJECTS_MASK 0x7fff

static int add_free_blocks(struct dump *dump, uint64_t zone, void *survey)
{
	struct reader *reader = &dump->reader;
	const uint64_t stride = MAX(field_bytes(reader, "free_area"), 1);
	const int64_t node = dump_figure(dump, read_field(reader, zone, "zone.zone_pgdat"),
					 "pglist_data.node_id");
	char name[ZONE_NAME_BYTES];
	int err = 0;

	read_string(reader, read_field(reader, zone, "zone.name"), name, sizeof(name));
	for (uint64_t order = 0;
	     order < MIN(field_bytes(reader, "zone.free_area") / stride, ORDERS_MAX) && !err;
	     order++)
		err = survey_free_blocks(
			survey, node, name, (int64_t)order,
			dump_figure(dump,
				    field_address(reader, zone, "zone.free_area") + order * stride,
				    "free_area.nr_free"));
	return err;
}

static int list_free_blocks(struct allocator_survey *survey)
{
	return dump_each_zone(survey->context, add_free_blocks, survey);
}

/* As /proc/slabinfo does, this takes the free objects of the CPUs' own slabs to be in use. */
static int count_on_node(struct dump *dump, uint64_t node, struct slab_cache *cache)
{
	AUTO(addresses_free) struct addresses partial = { 0 };
	struct reader *reader = &dump->reader;
	const int64_t objects = dump_figure(dump, node, "kmem_cache_node.total_objects");
	int err = collect_list(reader, field_address(reader, node, "kmem_cache_node.partial"),
			       "slab.slab_list", &partial);

	if (!value_tally(&cache->objects, objects, 1))
		return -ENODATA;
	cache->active_objects += objects;
	ARRAY_FOR_EACH(slab, &partial.list) {
		const uint64_t counters = read_field(reader, *slab, "slab.counters");

		cache->active_objects -= (int64_t)(counters >> OBJECTS_SHIFT & OBJECTS_MASK) -
					 (int64_t)(counters & SLAB_INUSE_MASK);
	}
	cache->active_objects = MAX(cache->active_objects, 0);
	return err;
}

/* Newer kernels keep a struct for each node, in place of a pointer. */
static uint64_t cache_on_node(struct reader *reader, uint64_t cache, int64_t node)
{
	if (!has_field(reader, "kmem_cache.per_node"))
		return read_slot(reader, field_address(reader, cache, "kmem_cache.node"), node);
	return read_field(reader,
			  field_address(reader, cache, "kmem_cache.per_node") +
				  node * field_bytes(reader, "kmem_cache_per_node_ptrs"),
			  "kmem_cache_per_node_ptrs.node");
}

static int add_cache(struct allocator_survey *survey, uint64_t address)
{
	struct dump *dump = survey->context;
	struct reader *reader = &dump->reader;
	const uint64_t shape = read_field(reader, address, "kmem_cache.oo");
	struct slab_cache cache = {
		.object_bytes = (int64_t)read_field(reader, address, "kmem_cache.size"),
		.objects_per_slab = (int64_t)(shape % (1 << OO_SHIFT)),
		.pages_per_slab = 1 << (shape >> OO_SHIFT) % ORDERS_MAX,
	};
	int err = cache.objects_per_slab ? 0 : -ENODATA;

	read_string(reader, read_field(reader, address, "kmem_cache.name"), cache.name,
		    sizeof(cache.name));
	ARRAY_FOR_EACH(node, &survey->snapshot->nodes)
		if (!err && cache_on_node(reader, address, node->id))
			err = count_on_node(dump, cache_on_node(reader, address, node->id), &cache);
	return err ?: survey_slab_cache(&cache, survey);
}

static int list_slab_caches(struct allocator_survey *survey)
{
	AUTO(addresses_free) struct addresses caches = { 0 };
	struct dump *dump = survey->context;
	const uint64_t head = dump_symbol(dump, "slab_caches");
	int err = head ? collect_list(&dump->reader, head, "kmem_cache.list", &caches) : -ENODATA;

	ARRAY_FOR_EACH(cache, &caches.list)
		err = err ?: add_cache(survey, *cache);
	return err;
}

struct caller {
	uint64_t address;
	char name[CALLER_BYTES];
};

/* Neighbours mostly have the same caller, and a module's symbols are slow to search. */
static const char *name_caller(struct dump *dump, uint64_t vm, struct caller *last)
{
	const uint64_t address = read_field(&dump->reader, vm, "vm_struct.caller");

	if (!vm)
		return "vm_map_ram";
	if (address != last->address &&
	    !dump->kmem.symbol(dump, address, last->name, sizeof(last->name)))
		*last->name = '\0';
	last->address = address;
	return *last->name ? last->name : "unknown";
}

static int add_areas(struct allocator_survey *survey, uint64_t head)
{
	AUTO(addresses_free) struct addresses areas = { 0 };
	struct dump *dump = survey->context;
	struct reader *reader = &dump->reader;
	int err = collect_list(reader, head, "vmap_area.list", &areas);
	struct caller last = { 0 };

	ARRAY_FOR_EACH(area, &areas.list) {
		const uint64_t vm = read_field(reader, *area, "vmap_area.vm");
		const bool owns_pages = read_field(reader, vm, "vm_struct.flags") & VM_ALLOC;

		err = err   ?:
			      survey_vmalloc_area(
				      survey, name_caller(dump, vm, &last),
				      (int64_t)(read_field(reader, *area, "vmap_area.va_end") -
						read_field(reader, *area, "vmap_area.va_start")),
				      owns_pages ? dump_figure(dump, vm, "vm_struct.nr_pages") : 0);
	}
	return err;
}

/* One list before Linux 6.9, and then one for each of several nodes. */
static int list_vmalloc_areas(struct allocator_survey *survey)
{
	struct dump *dump = survey->context;
	struct reader *reader = &dump->reader;
	const uint64_t nodes = read_word(reader, dump_symbol(dump, "vmap_nodes"));
	const int64_t count = MIN(dump_int(dump, "nr_vmap_nodes"), VMAP_NODES_MAX);
	const uint64_t head = dump_symbol(dump, "vmap_area_list");
	int err = nodes ? 0 : head ? add_areas(survey, head) : -ENODATA;

	for (int64_t i = 0; nodes && i < count && !err; i++)
		err = add_areas(survey,
				field_address(reader, nodes + i * field_bytes(reader, "vmap_node"),
					      "vmap_node.busy.head"));
	return err;
}

static int add_huge_pool(const struct huge_pool *pool, void *survey)
{
	return survey_huge_pool(survey, pool);
}

static int list_huge_pools(struct allocator_survey *survey)
{
	return dump_each_huge_pool(survey->context, add_huge_pool, survey);
}

static int add_zram(uint32_t number, const struct zram_stat *stat, void *survey)
{
	char name[32];

	(void)snprintf(name, sizeof(name), "zram%u", number);
	return survey_zram(survey, name, stat->pool_bytes == UNKNOWN ? NULL : stat);
}

static int list_compressed_pools(struct allocator_survey *survey)
{
	int err = dump_each_zram(survey->context, add_zram, survey);
	bool in_zsmalloc;

	dump_zswap_bytes(survey->context, &in_zsmalloc);
	return err || !in_zsmalloc ? err : survey_zswap(survey);
}

int dump_list_allocators(struct dump *dump, const struct counters *counters,
			 struct snapshot *snapshot)
{
	static const struct allocator_lists lists = {
		list_free_blocks, list_slab_caches,	 list_vmalloc_areas,
		list_huge_pools,  list_compressed_pools,
	};

	return allocator_survey_run(&lists, dump, counters, snapshot);
}
