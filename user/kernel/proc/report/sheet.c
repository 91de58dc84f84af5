// SPDX-License-Identifier: MIT
/* Divides the kernel's counters among the lines. What they leave over is the remainder. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "kernel/proc/ram.h"
#include "kernel/proc/report/report.h"
#include "kernel/proc/textfile.h"

#define STRUCT_PAGE_BYTES 64 /* on every 64-bit architecture */

struct zone_sums {
	int64_t present, managed, free, percpu_free;
};

/* Of one node, or of all if it is negative. In bytes. */
static struct zone_sums sum_zones(const struct counters *counters, int64_t node)
{
	struct zone_sums sums = { 0 };

	ARRAY_FOR_EACH(zone, &counters->zones) {
		if (node >= 0 && zone->node != node)
			continue;
		sums.present += zone->present * counters->page_bytes;
		sums.managed += zone->managed * counters->page_bytes;
		sums.free += zone->free * counters->page_bytes;
		sums.percpu_free += zone->percpu_free * counters->page_bytes;
	}
	return sums;
}

static int64_t rest_of(int64_t whole, int64_t part)
{
	return whole == UNKNOWN ? UNKNOWN : MAX(whole - MAX(part, 0), 0);
}

static void forget_lines(struct sheet *sheet)
{
	for (enum line line = 0; line < LINE_COUNT; line++)
		sheet->lines[line] = UNKNOWN;
}

/* Mapped has files and shared memory together, and only the processes tell them apart. */
static void fill_user_lines(const struct proc_survey *survey, int64_t lines[LINE_COUNT])
{
	const struct counters *counters = survey->counters;
	const int64_t files = rest_of(counters->cached, counters->shmem);
	int64_t shmem;

	lines[LINE_PROCESS_ANON] = counters->anon;
	lines[LINE_CACHE_BUFFERS] = counters->buffers;
	lines[LINE_CACHE_FILESYSTEM] = counters->arc_pages;
	if (counters->mapped == UNKNOWN || counters->shmem == UNKNOWN || files == UNKNOWN)
		return;
	shmem = MAX(survey->mapped_shmem, counters->mapped - files);
	shmem = MIN(shmem, MIN(counters->shmem, counters->mapped));
	lines[LINE_PROCESS_SHMEM] = shmem;
	lines[LINE_PROCESS_FILE] = counters->mapped - shmem;
	lines[LINE_CACHE_SHMEM] = counters->shmem - shmem;
	lines[LINE_CACHE_FILE] = rest_of(files, lines[LINE_PROCESS_FILE]);
}

/* Pages of the pool that are in use are taken to be mapped. */
static void fill_hugetlb(const char *root, int64_t lines[LINE_COUNT])
{
	int64_t all = 0, idle = 0;
	char pattern[PATH_MAX];
	glob_t pools;

	(void)snprintf(pattern, sizeof(pattern), "%s/sys/kernel/mm/hugepages/hugepages-*", root);
	if (glob(pattern, GLOB_NOSORT, NULL, &pools))
		return;
	for (size_t i = 0; i < pools.gl_pathc; i++) {
		const char *pool = pools.gl_pathv[i];
		const int64_t size = value_product(strtoll(strrchr(pool, '-') + 1, NULL, 10), 1024);

		value_tally(&all, textfile_number("%s/nr_hugepages", pool), size);
		value_tally(&idle, textfile_number("%s/free_hugepages", pool), size);
	}
	globfree(&pools);
	lines[LINE_KERNEL_HUGETLB_POOL] = MIN(idle, all);
	lines[LINE_PROCESS_HUGETLB] = rest_of(all, idle);
}

static int64_t compressed_bytes(const struct counters *counters)
{
	int64_t counted = MAX(counters->zswap, 0);

	ARRAY_FOR_EACH(device, &counters->zram)
		value_tally(&counted, device->bytes, 1);
	if (counters->zsmalloc_pages == UNKNOWN && counters->zswap == UNKNOWN && !counted)
		return UNKNOWN;
	return MAX(counted, value_product(counters->zsmalloc_pages, counters->page_bytes));
}

static void fill_kernel_lines(const struct proc_survey *survey, int64_t lines[LINE_COUNT])
{
	const struct counters *counters = survey->counters;

	lines[LINE_KERNEL_SLAB] = counters->slab;
	lines[LINE_KERNEL_PAGE_TABLES] =
		value_add(counters->page_tables, MAX(counters->secondary_page_tables, 0));
	lines[LINE_KERNEL_STACKS] = counters->kernel_stacks;
	lines[LINE_KERNEL_PERCPU] = counters->percpu;
	/* From Linux 4.4 to 5.2 VmallocUsed is always 0. Stacks are a part of it. */
	if (counters->vmalloc > 0)
		lines[LINE_KERNEL_VMALLOC] = rest_of(counters->vmalloc, counters->kernel_stacks);
	lines[LINE_KERNEL_COMPRESSED] = compressed_bytes(counters);
	if (counters->hugetlb == 0)
		lines[LINE_KERNEL_HUGETLB_POOL] = lines[LINE_PROCESS_HUGETLB] = 0;
	else
		fill_hugetlb(survey->root, lines);
}

/* What is present and not in MemTotal. Only root may see how much of that is the kernel's image. */
static void fill_boot_lines(const struct proc_survey *survey, struct sheet *sheet)
{
	const struct counters *counters = survey->counters;
	const int64_t pages = sheet->physical / counters->page_bytes;
	int64_t *lines = sheet->lines, rest = rest_of(sheet->physical, counters->mem_total);

	lines[LINE_KERNEL_IMAGE] = MIN(ram_image_bytes(survey->root), rest);
	rest = rest_of(rest, lines[LINE_KERNEL_IMAGE]);
	lines[LINE_KERNEL_MEMMAP] = MIN(pages * STRUCT_PAGE_BYTES, rest);
	rest -= lines[LINE_KERNEL_MEMMAP];
	/* A balloon that deflates before an OOM kill stays in MemTotal. */
	lines[LINE_KERNEL_BALLOON] = counters->balloon;
	lines[LINE_KERNEL_BOOT] =
		counters->balloon <= rest ? rest_of(rest, counters->balloon) : rest;
}

static void close_sheet(struct sheet *sheet)
{
	int64_t left = sheet->physical;

	for (enum line line = 0; line < LINE_COUNT; line++)
		left -= MAX(sheet->lines[line], 0);
	sheet->lines[LINE_UNACCOUNTED_REMAINDER] = MAX(left, 0);
	sheet->over_accounted = MAX(-left, 0);
}

/* Of one among several nodes, only its size and its free memory are taken. */
static int add_nodes(const struct counters *counters, struct snapshot *snapshot)
{
	ARRAY_FOR_EACH(zone, &counters->zones) {
		const struct zone_sums sums = sum_zones(counters, zone->node);
		struct node *node;

		if (zone > counters->zones.items && zone[-1].node == zone->node)
			continue;
		node = ARRAY_PUSH(&snapshot->nodes);
		if (!node)
			return -ENOMEM;
		node->id = zone->node;
		node->sheet.physical = sums.present;
		forget_lines(&node->sheet);
		node->sheet.lines[LINE_FREE_BUDDY] = sums.free;
		node->sheet.lines[LINE_FREE_PERCPU] = sums.percpu_free;
		close_sheet(&node->sheet);
	}
	if (snapshot->nodes.count == 1)
		snapshot->nodes.items[0].sheet = snapshot->sheet;
	return 0;
}

int proc_fill_sheet(struct proc_survey *survey)
{
	const struct counters *counters = survey->counters;
	const struct zone_sums zones = sum_zones(counters, -1);
	struct sheet *sheet = &survey->snapshot->sheet;
	int64_t late;

	forget_lines(sheet);
	fill_user_lines(survey, sheet->lines);
	fill_kernel_lines(survey, sheet->lines);
	/* LXCFS and gVisor show a container's own figures in meminfo. */
	if (!zones.present || counters->mem_total < zones.managed - zones.managed / 64) {
		sheet->physical = counters->mem_total;
		sheet->lines[LINE_FREE_BUDDY] = counters->mem_free;
		close_sheet(sheet);
		return snapshot_add_blind_spot(
			survey->snapshot,
			"/proc/meminfo is made up for this container, so the sheet is of the container's view and not of the machine.");
	}
	sheet->physical = zones.present;
	fill_boot_lines(survey, sheet);
	late = MIN(rest_of(counters->mem_total, zones.managed) + MAX(counters->unaccepted, 0),
		   counters->mem_free);
	sheet->lines[LINE_FREE_UNINITIALISED] = late;
	sheet->lines[LINE_FREE_BUDDY] = counters->mem_free - late;
	sheet->lines[LINE_FREE_PERCPU] = zones.percpu_free;
	close_sheet(sheet);
	return add_nodes(counters, survey->snapshot);
}
