// SPDX-License-Identifier: MIT
/* Reads its kstat files, whose lines are "NAME TYPE VALUE". */
#include "kernel/proc/zfs.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "kernel/proc/textfile.h"

struct sum {
	const char *pattern;
	int64_t value;
};

static int add_line(char *line, void *context)
{
	struct sum *sum = context;
	const char *value = strrchr(line, ' ');

	line[strcspn(line, " ")] = '\0';
	if (!value || fnmatch(sum->pattern, line, FNM_EXTMATCH))
		return 0;
	sum->value = MAX(sum->value, 0);
	return value_tally(&sum->value, strtoll(value + 1, NULL, 10), 1) ? 0 : -ERANGE;
}

static int64_t add_up(const char *proc, const char *file, const char *pattern)
{
	struct sum sum = { pattern, UNKNOWN };
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/spl/kstat/zfs/%s", proc, file);
	return textfile_each_line(path, add_line, &sum) ? UNKNOWN : sum.value;
}

void zfs_read_arc(const char *proc, struct counters *counters)
{
	int64_t evictable, size, least;

	counters->arc_reclaimable = UNKNOWN;
	counters->arc_pages = add_up(proc, "abdstats", "scatter_@(data_size|chunk_waste)");
	if (counters->arc_pages == UNKNOWN)
		return;
	evictable = add_up(proc, "arcstats", "@(mru|mfu|uncached)_evictable_*data");
	size = add_up(proc, "arcstats", "size");
	least = add_up(proc, "arcstats", "c_min");
	if (evictable != UNKNOWN && size != UNKNOWN && least != UNKNOWN)
		counters->arc_reclaimable = MAX(MIN(evictable, size - least), 0);
}
