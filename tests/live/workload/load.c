// SPDX-License-Identifier: MIT
/* Workloads that keep the whole machine busy, crowded or short of memory. */
#include "workload.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHURNERS 2

static _Noreturn void churn(char *region, size_t bytes)
{
	workload_check(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "PR_SET_PDEATHSIG");
	for (unsigned int round = 0;; round++) {
		pid_t child = fork();
		int status;

		workload_check(child >= 0, "fork");
		if (child == 0) {
			workload_touch(region, bytes);
			if (round % 2)
				_exit(0);
			execl("/proc/self/exe", "workload", "quit", NULL);
			_exit(1);
		}
		workload_check(waitpid(child, &status, 0) == child && status == 0,
			       "a child failed");
	}
}

WORKLOAD(quit)
{
	_exit(0);
}

/* churn BYTES: without pause, forks children that touch so much and then exit or exec. */
WORKLOAD(churn)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map(bytes, MAP_PRIVATE, -1);

	for (int i = 0; i < CHURNERS; i++) {
		pid_t child = fork();

		workload_check(child >= 0, "fork");
		if (child == 0)
			churn(region, bytes);
		workload_note("child", child);
	}
}

/* crowd COUNT BYTES: so many children, which hold so much private memory between them. */
WORKLOAD(crowd)
{
	size_t count = workload_number(argv[0]);
	size_t bytes = workload_number(argv[1]) / count / PAGE_BYTES * PAGE_BYTES;
	char *region = workload_map(bytes, MAP_PRIVATE, -1);

	while (count--)
		workload_fork(workload_touch, region, bytes);
}

static size_t available_bytes(void)
{
	static const char key[] = "MemAvailable:";
	FILE *meminfo = fopen("/proc/meminfo", "re");
	char text[256] = { 0 };
	const char *line;

	workload_check(meminfo && fread(text, 1, sizeof(text) - 1, meminfo), "/proc/meminfo");
	fclose(meminfo);
	line = strstr(text, key);
	workload_check(line, key);
	return strtoull(line + strlen(key), NULL, 10) * 1024;
}

/* squeeze BYTES: takes memory until no more than that is available. */
WORKLOAD(squeeze)
{
	size_t target = workload_number(argv[0]);
	struct sysinfo info;
	char *region;

	workload_check(sysinfo(&info) == 0, "sysinfo");
	region = workload_map(info.totalram * info.mem_unit, MAP_PRIVATE | MAP_NORESERVE, -1);
	/* Only for speed under emulation. */
	madvise(region, info.totalram * info.mem_unit, MADV_HUGEPAGE);
	for (; available_bytes() > target; region += HUGE_PAGE_BYTES)
		workload_touch(region, HUGE_PAGE_BYTES);
}
