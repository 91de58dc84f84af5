// SPDX-License-Identifier: MIT
/* Reads our own status, page map and fdinfo. */
#include "kernel/footprint.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/textfile.h"
#include "model/geometry.h"
#include "model/value.h"

#define PAGEMAP_PRESENT_FILE (1ULL << 63 | 1ULL << 61)
#define ENTRIES_PER_READ 512

struct file_pages {
	int pagemap;
	int64_t bytes;
};

static int find_anonymous(char *line, void *bytes)
{
	const char *key;
	int64_t value;

	if (textfile_split_pair(line, &key, &value) && strcmp(key, "RssAnon") == 0)
		*(int64_t *)bytes = value;
	return 0;
}

/* RssFile will not do: some kernels count mapped BPF maps in it, and some do not. */
static int add_file_mapping(char *line, void *context)
{
	struct file_pages *pages = context;
	uint64_t entries[ENTRIES_PER_READ], end;
	char *dash;
	uint64_t page = strtoull(line, &dash, 16) / PAGE_BYTES;

	if (*dash != '-' || !strchr(line, '/'))
		return 0;
	for (end = strtoull(dash + 1, NULL, 16) / PAGE_BYTES; page < end;
	     page += ENTRIES_PER_READ) {
		ssize_t bytes = pread(pages->pagemap, entries,
				      MIN(end - page, ENTRIES_PER_READ) * sizeof(entries[0]),
				      (off_t)(page * sizeof(entries[0])));

		if (bytes < 0)
			return -errno;
		for (size_t i = 0; i < bytes / sizeof(entries[0]); i++)
			if ((entries[i] & PAGEMAP_PRESENT_FILE) == PAGEMAP_PRESENT_FILE)
				pages->bytes += PAGE_BYTES;
	}
	return 0;
}

struct footprint footprint_resident(void)
{
	AUTO(fd_close) int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	struct footprint footprint = { UNKNOWN, UNKNOWN };
	struct file_pages pages = { .pagemap = pagemap };

	if (!textfile_each_line("/proc/self/maps", add_file_mapping, &pages))
		footprint.files = pages.bytes;
	textfile_each_line("/proc/self/status", find_anonymous, &footprint.anonymous);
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
