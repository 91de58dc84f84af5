// SPDX-License-Identifier: MIT
/* Reads cpu.max, or on cgroup v1 the quota and its period. */
#include "kernel/cgroup/cpu_allowance.h"

#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#include "base/cleanup.h"
#include "kernel/cgroup/cgroup_mount.h"
#include "kernel/proc/textfile.h"

static int64_t limit_in(const char *directory, bool unified)
{
	int64_t quota = textfile_number("%s/cpu.cfs_quota_us", directory);
	int64_t period = textfile_number("%s/cpu.cfs_period_us", directory);
	char path[PATH_MAX + sizeof("/cpu.max")], line[64], *end;

	(void)snprintf(path, sizeof(path), "%s/cpu.max", directory);
	if (unified && !textfile_first_line(path, line, sizeof(line))) {
		quota = strtoll(line, &end, 10);
		period = strtoll(end, NULL, 10);
	}
	/* A thread that only has part of a processor would be throttled with the others. */
	return quota > 0 && period > 0 ? quota / period : INT64_MAX;
}

int64_t cpu_quota(const char *root)
{
	struct cgroup_mount mount;
	char directory[PATH_MAX];
	int64_t least = INT64_MAX;

	if (cgroup_mount_find_own(root, "cpu", &mount, directory))
		return least;
	for (;;) {
		const int64_t limit = limit_in(directory, mount.unified);

		least = MIN(least, limit);
		if (strlen(directory) <= strlen(mount.directory))
			return MAX(least, 1);
		*strrchr(directory, '/') = '\0';
	}
}

size_t cpu_allowance(void)
{
	cpu_set_t allowed;
	const int64_t quota = cpu_quota("");
	const int count = sched_getaffinity(0, sizeof(allowed), &allowed) ? get_nprocs() :
									    CPU_COUNT(&allowed);

	return MIN(quota, count);
}
