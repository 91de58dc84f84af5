// SPDX-License-Identifier: MIT
/* Maps and touches memory, and shares it with children. */
#include "workload.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

char *workload_map(size_t bytes, int flags, int fd)
{
	char *guard = mmap(NULL, bytes + 2 * HUGE_PAGE_BYTES, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	char *region = guard + HUGE_PAGE_BYTES - (uintptr_t)guard % HUGE_PAGE_BYTES;

	workload_check(guard != MAP_FAILED, "mmap");
	flags |= MAP_FIXED | (fd < 0 ? MAP_ANONYMOUS : 0);
	workload_check(mmap(region, bytes, PROT_READ | PROT_WRITE, flags, fd, 0) == region, "mmap");
	/* Fails only where there are no transparent huge pages to avoid. */
	madvise(region, bytes, MADV_NOHUGEPAGE);
	workload_note("address", (uintptr_t)region);
	return region;
}

char *workload_map_touched(size_t bytes)
{
	char *region = workload_map(bytes, MAP_PRIVATE, -1);

	workload_touch(region, bytes);
	return region;
}

void workload_touch(char *region, size_t bytes)
{
	for (size_t offset = 0; offset < bytes; offset += PAGE_BYTES)
		*(volatile size_t *)(region + offset) = offset / PAGE_BYTES + 1;
}

void workload_read(const char *region, size_t bytes)
{
	for (size_t offset = 0; offset < bytes; offset += PAGE_BYTES)
		(void)*(const volatile char *)(region + offset);
}

void workload_sleep(void)
{
	for (;;)
		pause();
}

void workload_fork(void (*prepare)(char *region, size_t bytes), char *region, size_t bytes)
{
	char byte = 0;
	int done[2];
	pid_t child;

	workload_check(pipe(done) == 0, "pipe");
	child = fork();
	workload_check(child >= 0, "fork");
	if (child == 0) {
		workload_check(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "PR_SET_PDEATHSIG");
		if (prepare)
			prepare(region, bytes);
		workload_check(write(done[1], &byte, 1) == 1, "write");
		workload_sleep();
	}
	close(done[1]);
	workload_check(read(done[0], &byte, 1) == 1, "the child failed");
	close(done[0]);
	workload_note("child", child);
}
