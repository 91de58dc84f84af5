/* SPDX-License-Identifier: MIT */
/* The kernel's own memory counters at one moment. Sizes are bytes; a missing one is UNKNOWN. */
#pragma once

#include "base/array.h"
#include "base/value.h"

#define ZONE_NAME_BYTES 16

/* In pages, as /proc/zoneinfo has them. */
struct zone {
	uint32_t node;
	char name[ZONE_NAME_BYTES];
	int64_t start_pfn;
	int64_t spanned;
	int64_t present;
	int64_t managed;
	int64_t free;
	int64_t percpu_free;
	int64_t high_watermark;
	int64_t file_lru;
	int64_t drift;	    /* how far a counter can lag: the CPUs' thresholds added up */
	int64_t protection; /* the most that it keeps from allocations that could use a higher zone
			     */
};

struct zram_device {
	uint32_t number;
	int64_t bytes; /* of its pool */
};

struct counters {
	int64_t page_bytes; /* the unit of the zones and of the counts of pages */

	int64_t mem_total;
	int64_t mem_free;
	int64_t available;
	int64_t buffers;
	int64_t cached;
	int64_t active_file;
	int64_t inactive_file;
	int64_t unevictable;
	int64_t swap_total;
	int64_t swap_free;
	int64_t dirty;
	int64_t writeback;
	int64_t anon;
	int64_t mapped;
	int64_t shmem;
	int64_t kernel_reclaimable;
	int64_t slab;
	int64_t kernel_stacks;
	int64_t page_tables;
	int64_t secondary_page_tables;
	int64_t vmalloc;
	int64_t percpu;
	int64_t hugetlb;
	int64_t corrupted;
	int64_t unaccepted;
	int64_t balloon;
	int64_t zswap;
	int64_t gpu_active;
	int64_t gpu_reclaimable;
	int64_t arc_pages; /* bytes of ZFS's ARC that are not in slab or vmalloc */
	int64_t arc_reclaimable;

	int64_t oom_kills;
	int64_t iommu_pages; /* the part of the secondary page tables that is not KVM's */
	int64_t zsmalloc_pages;
	int64_t pages_allocated; /* since boot */
	int64_t pages_freed;
	int64_t huge_pages_split;

	double pressure_some;
	double pressure_full;

	int64_t possible_cpus;

	ARRAY(struct zone) zones;	/* those with pages */
	ARRAY(struct zram_device) zram; /* likewise */
};

static inline int64_t counters_present_pages(const struct counters *counters)
{
	int64_t pages = 0;

	ARRAY_FOR_EACH(zone, &counters->zones)
		pages += zone->present;
	return pages;
}

static inline void counters_free(struct counters *counters)
{
	ARRAY_FREE(&counters->zones);
	ARRAY_FREE(&counters->zram);
}
