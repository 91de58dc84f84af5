// SPDX-License-Identifier: MIT
/* Works out /proc/meminfo and /proc/zoneinfo as the kernel does, but with the CPUs' deltas. */
#include <string.h>

#include "base/cleanup.h"
#include "kernel/dump/facts.h"

#define PAGE ((int64_t)PAGE_BYTES)
#define NODES_MAX 1024
#define ZONES_MAX 8
#define PAGES_MAX (INT64_C(1) << 36) /* so that no sum over damaged zones overflows */
#define PRESSURE_ONE 2048.0	     /* FIXED_1 */
#define PRESSURE_AVERAGES 3

struct reading {
	struct counters *counters;
	uint64_t last_node;
	struct addresses nodes;
	int64_t low_watermarks;
	int64_t free, unaccepted, zsmalloc;
};

static int64_t bounded(int64_t pages)
{
	return pages < 0 || pages > PAGES_MAX ? 0 : pages;
}

static int64_t pages_in(struct reader *reader, uint64_t object, const char *path)
{
	return bounded((int64_t)read_field(reader, object, path));
}

int dump_each_zone(struct dump *dump, zone_visitor visit, void *context)
{
	struct reader *reader = &dump->reader;
	const uint64_t nodes = dump_symbol(dump, "node_data");
	const int64_t node_ids = nodes ? dump_int(dump, "nr_node_ids") : 1;
	const uint64_t zone_bytes = MAX(field_bytes(reader, "zone"), 1);
	const uint64_t zones =
		MIN(field_bytes(reader, "pglist_data.node_zones") / zone_bytes, ZONES_MAX);
	int err = 0;

	for (int64_t id = 0; id < MIN(node_ids, NODES_MAX); id++) {
		const uint64_t node = nodes ? read_slot(reader, nodes, id) :
					      dump_symbol(dump, "contig_page_data");

		for (uint64_t i = 0; node && i < zones && !err; i++) {
			const uint64_t zone =
				field_address(reader, node, "pglist_data.node_zones") +
				i * zone_bytes;

			if (pages_in(reader, zone, "zone.present_pages"))
				err = visit(dump, zone, context);
		}
	}
	return err;
}

/* UNKNOWN if the kernel has no such item. */
static int64_t statistic(struct dump *dump, uint64_t sums, uint64_t deltas, const char *item)
{
	const int64_t index = constant_or(&dump->reader, item, -1);

	if (index < 0)
		return UNKNOWN;
	return bounded((int64_t)(read_slot(&dump->reader, sums, index) +
				 dump_sum_cpus(dump, deltas ? deltas + index : 0, sizeof(int8_t))));
}

static int64_t zone_statistic(struct dump *dump, uint64_t zone, const char *item)
{
	struct reader *reader = &dump->reader;

	return statistic(dump, field_address(reader, zone, "zone.vm_stat"),
			 field_address(reader, read_field(reader, zone, "zone.per_cpu_zonestats"),
				       "per_cpu_zonestat.vm_stat_diff"),
			 item);
}

static int64_t node_statistic(struct dump *dump, const struct reading *reading, const char *item)
{
	struct reader *reader = &dump->reader;
	int64_t sum = 0;

	ARRAY_FOR_EACH(node, &reading->nodes.list) {
		const uint64_t deltas = read_field(reader, *node, "pglist_data.per_cpu_nodestats");

		sum = value_add(sum,
				statistic(dump, field_address(reader, *node, "pglist_data.vm_stat"),
					  field_address(reader, deltas,
							"per_cpu_nodestat.vm_node_stat_diff"),
					  item));
	}
	return sum;
}

static int64_t watermark(struct reader *reader, uint64_t zone, const char *which)
{
	return bounded((int64_t)read_slot(reader, field_address(reader, zone, "zone._watermark"),
					  constant(reader, which))) +
	       pages_in(reader, zone, "zone.watermark_boost");
}

static int64_t sum_cpus_field(struct dump *dump, uint64_t percpu, const char *path, size_t bytes)
{
	return bounded(dump_sum_cpus(dump, field_address(&dump->reader, percpu, path), bytes));
}

static int add_zone(struct dump *dump, uint64_t address, void *context)
{
	struct reader *reader = &dump->reader;
	struct reading *reading = context;
	const uint64_t node = read_field(reader, address, "zone.zone_pgdat");
	const uint64_t reserves = field_address(reader, address, "zone.lowmem_reserve");
	struct zone *zone = ARRAY_PUSH(&reading->counters->zones);

	if (!zone || (node != reading->last_node && addresses_add(&reading->nodes, node)))
		return -ENOMEM;
	reading->last_node = node;
	*zone = (struct zone){
		.node = read_field(reader, node, "pglist_data.node_id") % NODES_MAX,
		.start_pfn = pages_in(reader, address, "zone.zone_start_pfn"),
		.spanned = pages_in(reader, address, "zone.spanned_pages"),
		.present = pages_in(reader, address, "zone.present_pages"),
		.managed = pages_in(reader, address, "zone.managed_pages"),
		.free = MAX(zone_statistic(dump, address, "zone_stat_item.NR_FREE_PAGES"), 0),
		.percpu_free =
			sum_cpus_field(dump, read_field(reader, address, "zone.per_cpu_pageset"),
				       "per_cpu_pages.count", sizeof(int32_t)),
		.high_watermark = watermark(reader, address, "zone_watermarks.WMARK_HIGH"),
		.file_lru =
			MAX(zone_statistic(dump, address, "zone_stat_item.NR_ZONE_ACTIVE_FILE"),
			    0) +
			MAX(zone_statistic(dump, address, "zone_stat_item.NR_ZONE_INACTIVE_FILE"),
			    0),
		.drift = sum_cpus_field(dump, read_field(reader, address, "zone.per_cpu_zonestats"),
					"per_cpu_zonestat.stat_threshold", sizeof(int8_t)),
	};
	read_string(reader, read_field(reader, address, "zone.name"), zone->name,
		    sizeof(zone->name));
	for (uint64_t i = 0;
	     i < MIN(field_bytes(reader, "zone.lowmem_reserve") / sizeof(int64_t), ZONES_MAX); i++)
		zone->protection =
			MAX(zone->protection,
			    MIN(bounded((int64_t)read_slot(reader, reserves, i)), zone->managed));
	reading->low_watermarks += watermark(reader, address, "zone_watermarks.WMARK_LOW");
	reading->free += zone->free;
	reading->unaccepted = value_add(
		reading->unaccepted, zone_statistic(dump, address, "zone_stat_item.NR_UNACCEPTED"));
	reading->zsmalloc = value_add(reading->zsmalloc,
				      zone_statistic(dump, address, "zone_stat_item.NR_ZSPAGES"));
	return 0;
}

static void read_nodes(struct dump *dump, const struct reading *reading, struct counters *out)
{
	const struct {
		int64_t *counter;
		const char *item;
		int64_t unit;
	} items[] = {
		{ &out->cached, "node_stat_item.NR_FILE_PAGES", PAGE },
		{ &out->active_file, "node_stat_item.NR_ACTIVE_FILE", PAGE },
		{ &out->inactive_file, "node_stat_item.NR_INACTIVE_FILE", PAGE },
		{ &out->unevictable, "node_stat_item.NR_UNEVICTABLE", PAGE },
		{ &out->dirty, "node_stat_item.NR_FILE_DIRTY", PAGE },
		{ &out->writeback, "node_stat_item.NR_WRITEBACK", PAGE },
		{ &out->anon, "node_stat_item.NR_ANON_MAPPED", PAGE },
		{ &out->mapped, "node_stat_item.NR_FILE_MAPPED", PAGE },
		{ &out->shmem, "node_stat_item.NR_SHMEM", PAGE },
		{ &out->kernel_reclaimable, "node_stat_item.NR_KERNEL_MISC_RECLAIMABLE", PAGE },
		{ &out->slab, "node_stat_item.NR_SLAB_UNRECLAIMABLE_B", PAGE },
		{ &out->kernel_stacks, "node_stat_item.NR_KERNEL_STACK_KB", 1024 },
		{ &out->page_tables, "node_stat_item.NR_PAGETABLE", PAGE },
		{ &out->secondary_page_tables, "node_stat_item.NR_SECONDARY_PAGETABLE", PAGE },
		{ &out->vmalloc, "node_stat_item.NR_VMALLOC", PAGE },
		{ &out->balloon, "node_stat_item.NR_BALLOON_PAGES", PAGE },
		{ &out->gpu_active, "node_stat_item.NR_GPU_ACTIVE", PAGE },
		{ &out->gpu_reclaimable, "node_stat_item.NR_GPU_RECLAIM", PAGE },
		{ &out->iommu_pages, "node_stat_item.NR_IOMMU_PAGES", 1 },
	};
	const int64_t reclaimable_slab = value_product(
		node_statistic(dump, reading, "node_stat_item.NR_SLAB_RECLAIMABLE_B"), PAGE);
	const int64_t swap_cache =
		value_product(node_statistic(dump, reading, "node_stat_item.NR_SWAPCACHE"), PAGE);

	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		*items[i].counter =
			value_product(node_statistic(dump, reading, items[i].item), items[i].unit);
	out->slab = value_add(out->slab, reclaimable_slab);
	out->kernel_reclaimable = value_add(out->kernel_reclaimable, reclaimable_slab);
	/* The census needs only the sum of Cached and Buffers. */
	out->cached = value_subtract(out->cached, MAX(swap_cache, 0));
	out->buffers = 0;
}

/* As si_mem_available(). */
static int64_t available_bytes(struct dump *dump, const struct reading *reading)
{
	const struct counters *counters = reading->counters;
	const int64_t files = value_add(counters->active_file, counters->inactive_file);
	const int64_t low = value_product(reading->low_watermarks, PAGE);
	int64_t bytes = counters->mem_free;

	if (files == UNKNOWN || counters->kernel_reclaimable == UNKNOWN || low == UNKNOWN)
		return UNKNOWN;
	ARRAY_FOR_EACH(node, &reading->nodes.list)
		bytes -= pages_in(&dump->reader, *node, "pglist_data.totalreserve_pages") * PAGE;
	bytes += files - MIN(files / 2, low);
	bytes += counters->kernel_reclaimable - MIN(counters->kernel_reclaimable / 2, low);
	return MAX(bytes, 0);
}

double dump_pressure(struct dump *dump, uint64_t group, const char *state)
{
	struct reader *reader = &dump->reader;
	const int64_t index = constant_or(reader, state, -1);
	double percent;

	/* With psi=0 the groups exist, and are never started. */
	if (index < 0 || dump_figure(dump, group, "psi_group.avg_next_update") <= 0)
		return UNKNOWN_PERCENT;
	percent = (double)read_slot(reader, field_address(reader, group, "psi_group.avg"),
				    index * PRESSURE_AVERAGES) /
		  PRESSURE_ONE;
	return percent <= 100 ? floor(percent * 100) / 100 : UNKNOWN_PERCENT;
}

static int64_t count_event(struct dump *dump, const char *item)
{
	const int64_t index = constant_or(&dump->reader, item, -1);
	const uint64_t events = dump_symbol(dump, "vm_event_states");

	if (index < 0 || !events)
		return UNKNOWN;
	return value_product(dump_sum_cpus(dump, events + index * sizeof(int64_t), sizeof(int64_t)),
			     1);
}

static int add_huge_pool(const struct huge_pool *pool, void *bytes)
{
	return value_tally(bytes, pool->pages, pool->page_bytes) ? 0 : -ERANGE;
}

static int add_zram(uint32_t number, const struct zram_stat *stat, void *context)
{
	struct counters *counters = context;
	struct zram_device *device;

	if (stat->pool_bytes <= 0)
		return 0;
	device = ARRAY_PUSH(&counters->zram);
	if (device)
		*device = (struct zram_device){ number, stat->pool_bytes };
	return device ? 0 : -ENOMEM;
}

static void read_variables(struct dump *dump, struct counters *out)
{
	const uint64_t pressure = dump_symbol(dump, "psi_system");
	bool in_zsmalloc;

	out->mem_total = value_product(dump_long(dump, "_totalram_pages"), PAGE);
	out->swap_total = value_product(dump_long(dump, "total_swap_pages"), PAGE);
	out->swap_free = value_product(dump_long(dump, "nr_swap_pages"), PAGE);
	out->arc_pages = out->arc_reclaimable = UNKNOWN;
	if (out->vmalloc == UNKNOWN)
		out->vmalloc = value_product(dump_long(dump, "nr_vmalloc_pages"), PAGE);
	out->percpu = value_product(dump_long(dump, "pcpu_nr_populated"),
				    value_product(dump_int(dump, "pcpu_nr_units"), PAGE));
	out->corrupted = value_product(dump_long(dump, "num_poisoned_pages"), PAGE);
	out->zswap = dump_zswap_bytes(dump, &in_zsmalloc);
	out->oom_kills = count_event(dump, "vm_event_item.OOM_KILL");
	out->pressure_some = dump_pressure(dump, pressure, "psi_states.PSI_MEM_SOME");
	out->pressure_full = dump_pressure(dump, pressure, "psi_states.PSI_MEM_FULL");
	out->possible_cpus = (int64_t)dump->cpu_offsets.count;
	if (dump_each_huge_pool(dump, add_huge_pool, &out->hugetlb))
		out->hugetlb = UNKNOWN;
}

int dump_read_counters(struct dump *dump, struct counters *out)
{
	struct reading reading = { .counters = out };
	int err;

	*out = (struct counters){ .page_bytes = PAGE };
	dump->reader.missing = NULL;
	err = dump_each_zone(dump, add_zone, &reading);
	if (!err && dump->reader.missing)
		err = log_error(
			ERR_UNSUPPORTED,
			"the kernel of %s has no %s, which the census needs; use a newer memacct",
			dump->path, dump->reader.missing);
	else if (!err && (!out->zones.count || counters_present_pages(out) > PAGES_MAX ||
			  reading.free > PAGES_MAX))
		err = dump_memory_refuse(&dump->memory, dump->path, "the kernel's zones");
	if (!err) {
		out->mem_free = reading.free * PAGE;
		out->unaccepted = value_product(reading.unaccepted, PAGE);
		out->zsmalloc_pages = reading.zsmalloc;
		read_nodes(dump, &reading, out);
		read_variables(dump, out);
		out->available = available_bytes(dump, &reading);
		err = dump_each_zram(dump, add_zram, out);
	}
	addresses_free(&reading.nodes);
	return err == -ENOMEM ? log_errno(err, "cannot read %s", dump->path) : err;
}
