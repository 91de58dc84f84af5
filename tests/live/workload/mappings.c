// SPDX-License-Identifier: MIT
/* One workload for each kind of mapping. Each takes a size in bytes first. */
#include "workload.h"

#include <fcntl.h>
#include <sys/mman.h>

static void read_half(char *region, size_t bytes)
{
	workload_read(region, bytes / 2);
}

/* The first half is mapped twice. */
static void share_half(char *region, size_t bytes)
{
	workload_touch(region, bytes);
	workload_fork(read_half, region, bytes);
}

WORKLOAD(shared)
{
	size_t bytes = workload_number(argv[0]);

	share_half(workload_map(bytes, MAP_SHARED, -1), bytes);
}

/* file BYTES PATH: mapped whole and shared, then privately with a quarter copied by writes. */
WORKLOAD(file)
{
	size_t bytes = workload_number(argv[0]);
	int fd = open(argv[1], O_RDWR | O_CLOEXEC);
	char *private;

	workload_check(fd >= 0, argv[1]);
	workload_read(workload_map(bytes, MAP_SHARED, fd), bytes);
	private = workload_map(bytes, MAP_PRIVATE, fd);
	read_half(private, bytes);
	workload_touch(private, bytes / 4);
}

static char *map_transparent_huge(size_t bytes)
{
	char *region = workload_map(bytes, MAP_PRIVATE, -1);

	if (madvise(region, bytes, MADV_HUGEPAGE))
		workload_unsupported("transparent huge pages");
	return region;
}

/* Leaves huge pages of every sort: mapped whole, in part and not at all. */
static void break_huge_pages(char *region, size_t bytes)
{
	workload_touch(region, 3 * PAGE_BYTES);
	workload_check(madvise(region + HUGE_PAGE_BYTES, HUGE_PAGE_BYTES / 4, MADV_DONTNEED) == 0 &&
			       madvise(region + bytes / 2, bytes / 2, MADV_DONTNEED) == 0,
		       "MADV_DONTNEED");
}

WORKLOAD(thp)
{
	size_t bytes = workload_number(argv[0]);
	char *region = map_transparent_huge(bytes);

	workload_touch(region, bytes);
	workload_fork(break_huge_pages, region, bytes);
}

/* Before Linux 6.0, fork() copies all of a hugetlb mapping's entries. */
static void keep_half(char *region, size_t bytes)
{
	workload_check(!munmap(region + bytes / 2, bytes / 2), "munmap");
	read_half(region, bytes);
}

WORKLOAD(hugetlb)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map(bytes, MAP_SHARED | MAP_HUGETLB, -1);

	workload_touch(region, bytes);
	workload_fork(keep_half, region, bytes);
}

WORKLOAD(zeropage)
{
	size_t bytes = workload_number(argv[0]);

	workload_read(workload_map(bytes, MAP_PRIVATE, -1), bytes);
}

WORKLOAD(hugezeropage)
{
	size_t bytes = workload_number(argv[0]);

	workload_read(map_transparent_huge(bytes), bytes);
}

/* Needs a page table for each huge page's worth of addresses, and nothing else. */
WORKLOAD(pagetables)
{
	size_t span = workload_number(argv[0]) / PAGE_BYTES * HUGE_PAGE_BYTES;
	char *region = workload_map(span, MAP_PRIVATE | MAP_NORESERVE, -1);

	for (size_t offset = 0; offset < span; offset += HUGE_PAGE_BYTES)
		workload_read(region + offset, 1);
}

static void offer_to_merge(char *region, size_t bytes)
{
	workload_touch(region, bytes);
	if (madvise(region, bytes, MADV_MERGEABLE))
		workload_unsupported("KSM");
}

/* Two processes, each with its own copy of the same pages. */
WORKLOAD(ksm)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map(bytes, MAP_PRIVATE, -1);

	workload_fork(offer_to_merge, region, bytes);
	offer_to_merge(region, bytes);
}

/* A private and a shared region, the first half of each in swap, and a child that inherits them. */
WORKLOAD(swapped)
{
	static const int sharing[] = { MAP_PRIVATE, MAP_SHARED };
	size_t bytes = workload_number(argv[0]);

	for (size_t i = 0; i < sizeof(sharing) / sizeof(*sharing); i++) {
		char *region = workload_map(bytes, sharing[i], -1);

		workload_touch(region, bytes);
		workload_check(madvise(region, bytes / 2, MADV_PAGEOUT) == 0, "MADV_PAGEOUT");
	}
	workload_fork(NULL, NULL, 0);
}
