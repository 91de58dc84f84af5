// SPDX-License-Identifier: MIT
/* Reads one figure from vmstat, and one from the memory pressure. */
#include "kernel/proc/pressure.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/proc/textfile.h"
#include "base/value.h"

static int find_oom_kills(char *line, void *kills)
{
	const char *key;
	int64_t value;

	if (!textfile_split_pair(line, &key, &value) || strcmp(key, "oom_kill") != 0)
		return 0;
	*(int64_t *)kills = value;
	return 1;
}

int64_t pressure_oom_kills(const char *proc)
{
	char path[PATH_MAX];
	int64_t kills = UNKNOWN;

	(void)snprintf(path, sizeof(path), "%s/vmstat", proc);
	(void)textfile_each_line(path, find_oom_kills, &kills);
	return textfile_is_figure(kills) ? kills : UNKNOWN;
}

int64_t pressure_stalled_us(const char *proc)
{
	char path[PATH_MAX], line[128];
	const char *total;
	int64_t stalled_us;

	(void)snprintf(path, sizeof(path), "%s/pressure/memory", proc);
	total = textfile_first_line(path, line, sizeof(line)) ? NULL : strrchr(line, '=');
	stalled_us = total ? strtoll(total + 1, NULL, 10) : UNKNOWN;
	return textfile_is_figure(stalled_us) ? stalled_us : UNKNOWN;
}
