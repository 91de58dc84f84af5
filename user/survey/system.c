// SPDX-License-Identifier: MIT
/* Works it out as the kernel does for MemAvailable. */
#include "survey/system.h"

/* A node is exhausted when less than this part of it is available. */
#define EXHAUSTED_PERCENT 2

static void describe_node(const struct counters *counters, struct node *node)
{
	int64_t pages = 0;

	/* As MemAvailable reckons, but without slab: free and cached pages, less the reserves. */
	ARRAY_FOR_EACH(zone, &counters->zones)
		if (zone->node == node->id)
			pages += zone->free + zone->percpu_free + zone->file_lru -
				 MIN(zone->high_watermark, zone->managed) -
				 MIN(zone->file_lru / 2, zone->high_watermark);
	node->available = MAX(pages * counters->page_bytes +
				      MAX(node->sheet.lines[LINE_FREE_UNINITIALISED], 0),
			      0);
	node->exhausted = node->available * 100 < node->sheet.physical * EXHAUSTED_PERCENT;
}

/* The kernel's sum also has what must be written first, and objects that something pins. */
static int64_t reclaimable_bytes(const struct counters *counters, int64_t pinned_slab)
{
	const int64_t files = value_add(counters->active_file, counters->inactive_file);
	const int64_t unwritten = MAX(counters->dirty, 0) + MAX(counters->writeback, 0);

	if (files == UNKNOWN || counters->kernel_reclaimable == UNKNOWN)
		return UNKNOWN;
	return MAX(files - unwritten, 0) + MAX(counters->kernel_reclaimable - pinned_slab, 0);
}

/* As calculate_totalreserve_pages() has it. */
static int64_t reserve_bytes(const struct counters *counters)
{
	int64_t pages = 0;

	ARRAY_FOR_EACH(zone, &counters->zones)
		pages += MIN(zone->high_watermark + zone->protection, zone->managed);
	return pages * counters->page_bytes;
}

void system_from_counters(const struct counters *counters, int64_t pinned_slab,
			  struct snapshot *snapshot)
{
	snapshot->system = (struct system){
		.mem_total = counters->mem_total,
		.available = counters->available,
		.reclaimable = reclaimable_bytes(counters, pinned_slab),
		.dirty = counters->dirty,
		.writeback = counters->writeback,
		.unevictable = counters->unevictable,
		.swap_total = counters->swap_total,
		.swap_used = value_subtract(counters->swap_total, counters->swap_free),
		.pressure = counters->pressure_some,
		.pressure_full = counters->pressure_full,
		.oom_kills = counters->oom_kills,
		.installed = UNKNOWN,
		.crash_kernel = UNKNOWN,
		.reserve = reserve_bytes(counters),
		.min_free = UNKNOWN,
	};
	ARRAY_FOR_EACH(node, &snapshot->nodes)
		describe_node(counters, node);
}
