// SPDX-License-Identifier: MIT
/* Reads our own smaps and fdinfo. */
#include "kernel/footprint.h"

#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/textfile.h"
#include "model/value.h"

struct smaps_reader {
	bool in_bpf_map;
	int64_t resident;
	int64_t anonymous;
};

static int read_smaps_line(char *line, void *context)
{
	struct smaps_reader *reader = context;
	const char *key;
	int64_t bytes;

	/* A mapping's heading starts with its range of addresses. */
	if (line[strspn(line, "0123456789abcdef")] == '-') {
		reader->in_bpf_map = strstr(line, "anon_inode:bpf-map");
	} else if (!reader->in_bpf_map && textfile_split_pair(line, &key, &bytes)) {
		reader->resident += strcmp(key, "Rss") == 0 ? bytes : 0;
		reader->anonymous += strcmp(key, "Anonymous") == 0 ? bytes : 0;
	}
	return 0;
}

struct footprint footprint_resident(void)
{
	struct smaps_reader reader = { 0 };

	if (textfile_each_line("/proc/self/smaps", read_smaps_line, &reader))
		return (struct footprint){ UNKNOWN, UNKNOWN };
	return (struct footprint){ reader.resident - reader.anonymous, reader.anonymous };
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
