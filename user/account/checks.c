// SPDX-License-Identifier: MIT
/* Holds the census against the kernel's own counters. */
#include "account/state.h"

#define PAGEBLOCK_BYTES ((int64_t)2 << 20)
/*
 * Free pages are off their lists only in passing: on their way in or out, or under compaction or
 * free page reporting. More than this means that the sweep has misread free blocks.
 */
#define ISOLATED_BYTES_USUAL ((int64_t)32 << 20)
#define ISOLATED_PART_OF_RAM 64

struct comparison {
	const char *name;
	int64_t measured;
	int64_t before;
	int64_t after;
	int64_t slack; /* known differences in what the two count */
};

static int64_t free_bytes(const struct counters *counters)
{
	int64_t bytes = counters->mem_free;

	ARRAY_FOR_EACH(zone, &counters->zones)
		bytes += zone->percpu_free * (int64_t)PAGE_BYTES;
	return bytes;
}

static int64_t cache_bytes(const struct counters *counters)
{
	return value_add(counters->cached, counters->buffers);
}

/* The counters lag by their thresholds, and the sweep by what was allocated or freed under it. */
static int64_t common_tolerance(const struct counters *before, const struct counters *after)
{
	int64_t pages = MAX(after->pages_allocated - before->pages_allocated,
			    value_subtract(after->pages_freed, before->pages_freed));

	ARRAY_FOR_EACH(zone, &after->zones)
		pages += zone->drift;
	return MAX(pages, 0) * (int64_t)PAGE_BYTES;
}

/* While a range is being unplugged, its free pages stay in the buddy lists but leave MemFree. */
static int64_t withdrawn_bytes(struct census *census)
{
	struct reader *reader = &census->reader;
	uint64_t blocks = 0;

	if (!has_field(reader, "zone.nr_isolate_pageblock") ||
	    !has_field(reader, "mem_cgroup_per_node.lruvec.pgdat"))
		return 0;
	ARRAY_FOR_EACH(node, &census->snapshot->nodes) {
		uint64_t zones = field_address(reader, census_find_node(census, node->id),
					       "pglist_data.node_zones");

		for (uint64_t at = 0; zones && at < field_bytes(reader, "pglist_data.node_zones");
		     at += field_bytes(reader, "zone"))
			blocks += (uint32_t)read_field(reader, zones + at,
						       "zone.nr_isolate_pageblock");
	}
	return (int64_t)blocks * PAGEBLOCK_BYTES;
}

int checks_run(struct census *census)
{
	const struct counters *before = &census->before, *after = &census->after;
	const struct sheet *sheet = &census->snapshot->sheet;
	const struct tallies *tallies = &census->tallies;
	const int64_t *lines = sheet->lines;
	const int64_t isolated = lines[LINE_FREE_ISOLATED];
	const int64_t excused =
		MIN(isolated, MAX(sheet->physical / ISOLATED_PART_OF_RAM, ISOLATED_BYTES_USUAL));
	const struct comparison comparisons[] = {
		{ "free", sheet_total(sheet, TOTAL_FREE) - isolated, free_bytes(before),
		  free_bytes(after), excused + withdrawn_bytes(census) },
		{ "anon", tallies->anon_mapped, before->anon, after->anon,
		  lines[LINE_KERNEL_THP_WASTE] },
		{ "cache", tallies->cached, cache_bytes(before), cache_bytes(after), 0 },
		{ "slab", lines[LINE_KERNEL_SLAB], before->slab, after->slab, 0 },
		{ "page_tables", tallies->typed_tables, before->page_tables, after->page_tables,
		  0 },
		{ "hugetlb", tallies->hugetlb, before->hugetlb, after->hugetlb, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
		const struct comparison *pair = &comparisons[i];
		struct check *check;

		if (pair->before == UNKNOWN || pair->after == UNKNOWN)
			continue;
		check = ARRAY_PUSH(&census->snapshot->checks);
		if (!check)
			return -ENOMEM;
		*check = (struct check){
			.name = pair->name,
			.measured = pair->measured,
			.kernel = pair->after,
			.tolerance = common_tolerance(before, after) +
				     llabs(pair->after - pair->before) + pair->slack,
		};
		check->agrees = llabs(check->measured - check->kernel) <= check->tolerance;
	}
	return 0;
}
