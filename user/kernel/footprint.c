// SPDX-License-Identifier: MIT
/* Reads our own status, maps and fdinfo. */
#include "kernel/footprint.h"

#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/textfile.h"
#include "model/value.h"

static int add_resident(char *line, void *context)
{
	struct footprint *footprint = context;
	const char *key;
	int64_t bytes;

	if (textfile_split_pair(line, &key, &bytes) && strncmp(key, "Rss", strlen("Rss")) == 0)
		*(strcmp(key, "RssAnon") == 0 ? &footprint->anonymous : &footprint->files) += bytes;
	return 0;
}

/* A map is resident as a whole from the moment that it is mapped. */
static int subtract_bpf_map(char *line, void *context)
{
	struct footprint *footprint = context;
	char *dash;
	uint64_t start = strtoull(line, &dash, 16);

	if (*dash == '-' && strstr(line, "anon_inode:bpf-map"))
		footprint->files -= (int64_t)(strtoull(dash + 1, NULL, 16) - start);
	return 0;
}

struct footprint footprint_resident(void)
{
	struct footprint footprint = { 0 };

	if (textfile_each_line("/proc/self/status", add_resident, &footprint) ||
	    textfile_each_line("/proc/self/maps", subtract_bpf_map, &footprint))
		return (struct footprint){ UNKNOWN, UNKNOWN };
	if (footprint.files < 0)
		footprint.files = UNKNOWN;
	return footprint;
}

static int add_memlock(char *line, void *total)
{
	const char *key;
	int64_t bytes;

	if (textfile_split_pair(line, &key, &bytes) && strcmp(key, "memlock") == 0)
		*(int64_t *)total += bytes;
	return 0;
}

int64_t footprint_bpf_bytes(void)
{
	AUTO(directory_close) DIR *descriptors = opendir("/proc/self/fdinfo");
	int64_t total = 0;

	if (!descriptors)
		return UNKNOWN;
	for (const struct dirent *entry; (entry = readdir(descriptors));) {
		char path[PATH_MAX];

		(void)snprintf(path, sizeof(path), "/proc/self/fdinfo/%s", entry->d_name);
		if (entry->d_type != DT_DIR)
			(void)textfile_each_line(path, add_memlock, &total);
	}
	return total;
}
