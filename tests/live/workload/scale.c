// SPDX-License-Identifier: MIT
/* What the benchmarks of the census measure it on, and beside. */
#include "workload.h"

#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define PROBE_PAUSE_US 100
#define FAMILY 4

static char discarded[1 << 20];

static uint64_t read_whole(const char *path)
{
	const int fd = open(path, O_RDONLY);
	uint64_t total = 0;

	if (fd < 0)
		return 0;
	for (ssize_t bytes; (bytes = read(fd, discarded, sizeof(discarded))) > 0;)
		total += bytes;
	close(fd);
	return total;
}

/* read_anew PATTERN: each step reads the matching files to their ends, and notes the bytes. */
WORKLOAD(read_anew)
{
	for (;;) {
		uint64_t bytes = 0;
		glob_t found;

		workload_pause();
		workload_check(!glob(argv[0], GLOB_NOSORT | GLOB_BRACE, NULL, &found), argv[0]);
		for (size_t i = 0; i < found.gl_pathc; i++)
			bytes += read_whole(found.gl_pathv[i]);
		globfree(&found);
		workload_note("bytes", bytes);
	}
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static _Atomic uint64_t worst_ns;

static void *time_mappings(__attribute__((unused)) void *unused)
{
	for (;;) {
		const uint64_t start_ns = now_ns();
		void *page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		uint64_t spent_ns;

		workload_check(page != MAP_FAILED && munmap(page, PAGE_BYTES) == 0, "mmap");
		spent_ns = now_ns() - start_ns;
		if (spent_ns > worst_ns)
			worst_ns = spent_ns;
		usleep(PROBE_PAUSE_US);
	}
	return NULL;
}

/* mapper BYTES: holds them and keeps mapping a page. Each step notes the slowest since the last. */
WORKLOAD(mapper)
{
	pthread_t thread;

	workload_map_touched(workload_number(argv[0]));
	workload_check(pthread_create(&thread, NULL, time_mappings, NULL) == 0, "pthread_create");
	for (;;) {
		workload_pause();
		workload_note("worst_ns", atomic_exchange(&worst_ns, 0));
	}
}

/* many_mappings COUNT: of one resident page each. */
WORKLOAD(many_mappings)
{
	const size_t count = workload_number(argv[0]);
	char *region = workload_map_touched(count * PAGE_BYTES);

	for (size_t i = 0; i < count; i += 2)
		workload_check(mprotect(region + i * PAGE_BYTES, PAGE_BYTES, PROT_READ) == 0,
			       "mprotect");
}

/* many_descriptors COUNT: each for an open file of its own. */
WORKLOAD(many_descriptors)
{
	const size_t count = workload_number(argv[0]);
	const struct rlimit limit = { count + 16, count + 16 };

	workload_check(setrlimit(RLIMIT_NOFILE, &limit) == 0, "setrlimit");
	for (size_t i = 0; i < count; i++)
		workload_check(open("/dev/null", O_RDONLY) >= 0, "/dev/null");
}

/* spread BYTES COUNT: one mapping, in which so many pages are resident, evenly apart. */
WORKLOAD(spread)
{
	const size_t bytes = workload_number(argv[0]), count = workload_number(argv[1]);
	char *region = workload_map(bytes, MAP_PRIVATE | MAP_NORESERVE, -1);

	for (size_t i = 0; i < count; i++)
		workload_touch(region + i * (bytes / count), PAGE_BYTES);
}

static void start_family(char *region, size_t bytes)
{
	workload_touch(region, bytes);
	for (int i = 1; i < FAMILY; i++)
		workload_fork(NULL, NULL, 0);
}

/* families COUNT BYTES: so many processes in fours, each of which shares its part of the bytes. */
WORKLOAD(families)
{
	const size_t families = workload_number(argv[0]) / FAMILY;
	const size_t bytes = workload_number(argv[1]) / families / PAGE_BYTES * PAGE_BYTES;
	char *region = workload_map(bytes, MAP_PRIVATE, -1);

	for (size_t i = 0; i < families; i++)
		workload_fork(start_family, region, bytes);
}

static void map_all(char *region, size_t bytes)
{
	workload_read(region, bytes);
}

/* segment WORKERS BYTES PAGES: all of them map one file of tmpfs, with "huge" or "small" pages. */
WORKLOAD(segment)
{
	const size_t workers = workload_number(argv[0]), bytes = workload_number(argv[1]);
	const bool huge = strcmp(argv[2], "huge") == 0;
	char *region;
	int fd;

	workload_mount("tmpfs", "/tmp", huge ? "huge=always" : "");
	fd = open("segment", O_RDWR | O_CREAT, 0600);
	workload_check(fd >= 0 && !ftruncate(fd, (off_t)bytes), "segment");
	region = workload_map(bytes, MAP_SHARED, fd);
	if (huge && madvise(region, bytes, MADV_HUGEPAGE))
		workload_unsupported("transparent huge pages");
	workload_touch(region, bytes);
	for (size_t i = 0; i < workers; i++)
		workload_fork(map_all, region, bytes);
}
