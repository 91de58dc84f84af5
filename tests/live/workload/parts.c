// SPDX-License-Identifier: MIT
/* Processes whose memory is of a special sort, and crowds of processes. */
#include "workload.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define BLOCK_BYTES 1000

/* lazy_free BYTES: gives three quarters back, and with the next step writes a third of that again.
 */
WORKLOAD(lazy_free)
{
	const size_t bytes = workload_number(argv[0]);
	char *region = workload_map_touched(bytes);

	workload_check(madvise(region, bytes / 4 * 3, MADV_FREE) == 0, "MADV_FREE");
	workload_pause();
	workload_touch(region, bytes / 4);
}

/* huge_sparse BYTES: uses one byte of each huge page. */
WORKLOAD(huge_sparse)
{
	const size_t bytes = workload_number(argv[0]);
	char *region = workload_map(bytes, MAP_PRIVATE, -1);

	if (madvise(region, bytes, MADV_HUGEPAGE))
		workload_unsupported("transparent huge pages");
	for (size_t at = 0; at < bytes; at += HUGE_PAGE_BYTES)
		region[at] = 1;
}

/* shared_remnant BYTES: shared anonymous memory of which only the first page is still mapped. */
WORKLOAD(shared_remnant)
{
	const size_t bytes = workload_number(argv[0]);
	char *region = workload_map(bytes, MAP_SHARED, -1);

	workload_touch(region, bytes);
	workload_check(munmap(region + PAGE_BYTES, bytes - PAGE_BYTES) == 0, "munmap");
}

/* locked BYTES: half of them. */
WORKLOAD(locked)
{
	const size_t bytes = workload_number(argv[0]);

	workload_check(mlock(workload_map_touched(bytes), bytes / 2) == 0, "mlock");
}

/* named_mapping BYTES NAME */
WORKLOAD(named_mapping)
{
	const size_t bytes = workload_number(argv[0]);

	if (prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME, workload_map_touched(bytes), bytes, argv[1]))
		workload_unsupported("names for anonymous mappings");
}

static pthread_barrier_t filled;

static void *fill_arena(void *bytes)
{
	void **last = NULL;

	for (size_t done = 0; done < *(size_t *)bytes; done += BLOCK_BYTES) {
		void **block = malloc(BLOCK_BYTES);

		workload_check(block, "malloc");
		*block = last;
		last = block;
	}
	pthread_barrier_wait(&filled);
	while (pause())
		continue;
	return last;
}

/* arenas COUNT BYTES: so many threads, each of which allocates that much from glibc. */
WORKLOAD(arenas)
{
	static size_t bytes;
	const unsigned int count = workload_number(argv[0]);
	pthread_t thread;

	bytes = workload_number(argv[1]);
	mallopt(M_ARENA_MAX, (int)count + 1);
	pthread_barrier_init(&filled, NULL, count + 1);
	for (unsigned int i = 0; i < count; i++)
		workload_check(!pthread_create(&thread, NULL, fill_arena, &bytes),
			       "pthread_create");
	pthread_barrier_wait(&filled);
}

static void read_all(char *region, size_t bytes)
{
	/* It is faster, but came with Linux 5.14. */
	if (madvise(region, bytes, MADV_POPULATE_READ))
		workload_read(region, bytes);
}

/*
 * namesakes COUNT NAME BYTES HOW: so many children of that name. With "private" each has that much
 * of its own. With "shared" or "hugetlb" they all read one segment of that size.
 */
WORKLOAD(namesakes)
{
	const size_t bytes = workload_number(argv[2]);
	const bool private = strcmp(argv[3], "private") == 0;
	const int shared = MAP_SHARED | (strcmp(argv[3], "hugetlb") == 0 ? MAP_HUGETLB : 0);
	char *region = workload_map(bytes, private ? MAP_PRIVATE : shared, -1);

	workload_check(prctl(PR_SET_NAME, argv[1]) == 0, "PR_SET_NAME");
	for (size_t i = 0; i < workload_number(argv[0]); i++)
		workload_fork(private ? workload_touch : read_all, region, bytes);
	workload_check(prctl(PR_SET_NAME, "workload") == 0, "PR_SET_NAME");
}
