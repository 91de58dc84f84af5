// SPDX-License-Identifier: MIT
/* Reads the limits of our own memory cgroup and its ancestors. */
#include "kernel/cgroup/headroom.h"

#include <limits.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "kernel/cgroup/cgroup_mount.h"
#include "kernel/proc/textfile.h"
#include "base/value.h"

struct limit_files {
	const char *limit;
	const char *usage;
	const char *inactive_key;
};

static int64_t room_in(const char *directory, bool unified)
{
	static const struct limit_files v1 = { "memory.limit_in_bytes", "memory.usage_in_bytes",
					       "total_inactive_file" };
	static const struct limit_files v2 = { "memory.max", "memory.current", "inactive_file" };
	const struct limit_files *files = unified ? &v2 : &v1;
	int64_t limit = textfile_number("%s/%s", directory, files->limit);
	int64_t usage = textfile_number("%s/%s", directory, files->usage);
	int64_t high = textfile_number("%s/memory.high", directory);
	int64_t inactive = 0;
	char path[PATH_MAX];

	/* Past memory.high the kernel would stall us. */
	if (high != UNKNOWN && (limit == UNKNOWN || high < limit))
		limit = high;
	/* v1 spells "no limit" as a number near the largest. */
	if (limit < 0 || limit > INT64_MAX / 2 || !value_is_figure(usage))
		return INT64_MAX;
	if (snprintf(path, sizeof(path), "%s/memory.stat", directory) < (int)sizeof(path))
		inactive = MAX(textfile_value(path, files->inactive_key), 0);
	return MAX(limit - usage + inactive, 0);
}

int64_t headroom_bytes(const char *root)
{
	return cgroup_least_above_us(root, "memory", room_in);
}
