// SPDX-License-Identifier: MIT
/* Workloads that keep the kernel moving their pages. Each takes a size in bytes. */
#include "workload.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

static struct {
	void (*round)(char *region, size_t bytes);
	char *region;
	size_t bytes;
} job;

static void *repeat(void *unused)
{
	for (;;)
		job.round(job.region, job.bytes);
	return unused;
}

static void keep_doing(void (*round)(char *region, size_t bytes), char *region, size_t bytes)
{
	pthread_t thread;

	job.round = round;
	job.region = region;
	job.bytes = bytes;
	workload_check(!pthread_create(&thread, NULL, repeat, NULL), "pthread_create");
}

/* Leaves every other 64 KiB free, which gives compaction work. */
static void fragment(char *region, size_t bytes)
{
	const size_t hole = 16 * PAGE_BYTES;

	workload_check(!madvise(region, bytes, MADV_DONTNEED), "MADV_DONTNEED");
	workload_touch(region, bytes);
	for (size_t offset = 0; offset < bytes; offset += 2 * hole)
		workload_check(!madvise(region + offset, hole, MADV_DONTNEED), "MADV_DONTNEED");
	usleep(500 * 1000);
}

WORKLOAD(fragmenter)
{
	size_t bytes = workload_number(argv[0]);

	keep_doing(fragment, workload_map(bytes, MAP_PRIVATE, -1), bytes);
}

/* Advice for a part of a huge page splits it. Either step may find the pages busy. */
static void collapse_and_split(char *region, size_t bytes)
{
	/* NUMA balancing takes write access away, and only a writable range collapses. */
	for (size_t offset = 0; offset < bytes; offset += HUGE_PAGE_BYTES)
		workload_touch(region + offset, PAGE_BYTES);
	madvise(region, bytes, MADV_COLLAPSE);
	for (size_t offset = 0; offset < bytes; offset += HUGE_PAGE_BYTES)
		madvise(region + offset, PAGE_BYTES, MADV_COLD);
}

WORKLOAD(collapser)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map_touched(bytes);

	if (madvise(region, bytes, MADV_HUGEPAGE) || madvise(region, 0, MADV_COLLAPSE))
		workload_unsupported("MADV_COLLAPSE");
	keep_doing(collapse_and_split, region, bytes);
}

/* In a cgroup that is too small for it, this swaps without end. */
WORKLOAD(cycler)
{
	size_t bytes = workload_number(argv[0]);

	keep_doing(workload_touch, workload_map_touched(bytes), bytes);
}
