// SPDX-License-Identifier: MIT
/* A process that keeps using a part of its memory. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "workload.h"

/* For more than 33 pages x86 flushes the whole address space. */
#define SCRATCH_BYTES (40 * PAGE_BYTES)

static struct {
	char *region;
	size_t bytes;
	size_t stride;
	char *scratch; /* NULL with huge pages */
} hot;

/* An emulator's TLB can hold every hot page, as no real one can, and then sets no accessed bit. */
static void flush_tlb(void)
{
	workload_touch(hot.scratch, SCRATCH_BYTES);
	workload_check(!madvise(hot.scratch, SCRATCH_BYTES, MADV_DONTNEED), "madvise");
}

static void *keep_reading(void *unused)
{
	for (;;) {
		for (size_t offset = 0; offset < hot.bytes; offset += hot.stride)
			workload_read(hot.region + offset, 1);
		if (hot.scratch)
			flush_tlb();
	}
	return unused;
}

static void start_reading(char *region, size_t bytes)
{
	pthread_t thread;

	hot.region = region;
	hot.bytes = bytes / 4;
	workload_check(!pthread_create(&thread, NULL, keep_reading, NULL), "pthread_create");
}

/*
 * busy BYTES HUGE CHILDREN [STRIDE]: it and its children share the memory, and read its first
 * quarter, a byte in each page or in each stride.
 */
WORKLOAD(busy)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map(bytes, MAP_PRIVATE, -1);

	if (workload_number(argv[1]) && madvise(region, bytes, MADV_HUGEPAGE))
		workload_unsupported("transparent huge pages");
	workload_touch(region, bytes);
	hot.scratch = workload_number(argv[1]) ? NULL : aligned_alloc(PAGE_BYTES, SCRATCH_BYTES);
	hot.stride = argv[3] ? workload_number(argv[3]) : PAGE_BYTES;
	for (size_t i = 0; i < workload_number(argv[2]); i++)
		workload_fork(start_reading, region, bytes);
	start_reading(region, bytes);
	workload_pause();
}
