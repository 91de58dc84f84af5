// SPDX-License-Identifier: MIT
/* Reads cpu.max, or on cgroup v1 the quota and its period. */
#include "kernel/cgroup/cpu_allowance.h"

#include <sched.h>
#include <sys/sysinfo.h>

#include "base/cleanup.h"
#include "base/minmax.h"
#include "kernel/cgroup/cgroup_mount.h"
#include "kernel/proc/textfile.h"

static int64_t limit_in(const char *directory, bool unified)
{
	char path[PATH_MAX + sizeof("/cpu.max")], line[64], *end;
	int64_t quota = 0, period = 0;

	(void)snprintf(path, sizeof(path), "%s/cpu.max", directory);
	if (!unified) {
		quota = textfile_number("%s/cpu.cfs_quota_us", directory);
		period = textfile_number("%s/cpu.cfs_period_us", directory);
	} else if (!textfile_first_line(path, line, sizeof(line))) {
		quota = strtoll(line, &end, 10);
		period = strtoll(end, NULL, 10);
	}
	/* A thread that only has part of a processor would be throttled with the others. */
	return quota > 0 && period > 0 ? MAX(quota / period, 1) : INT64_MAX;
}

int64_t cpu_quota(const char *root)
{
	return cgroup_least_above_us(root, "cpu", limit_in);
}

size_t cpu_allowance(void)
{
	cpu_set_t allowed;
	const int64_t quota = cpu_quota("");
	const int count = sched_getaffinity(0, sizeof(allowed), &allowed) ? get_nprocs() :
									    CPU_COUNT(&allowed);

	return MIN(quota, count);
}
