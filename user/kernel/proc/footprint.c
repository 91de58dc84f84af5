// SPDX-License-Identifier: MIT
/* Reads a process's status, page map and fdinfo. */
#include "kernel/proc/footprint.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/minmax.h"
#include "kernel/proc/textfile.h"
#include "base/value.h"

#define PAGEMAP_PRESENT_FILE (1ULL << 63 | 1ULL << 61)
#define ENTRIES_PER_READ 512

struct file_pages {
	int pagemap;
	int64_t bytes;
};

/* RssFile will not do: some kernels count mapped BPF maps in it, and some do not. */
static int add_file_mapping(char *line, void *context)
{
	struct file_pages *pages = context;
	uint64_t entries[ENTRIES_PER_READ], end;
	char *dash;
	uint64_t page = strtoull(line, &dash, 16) / getpagesize();

	if (*dash != '-' || !strchr(line, '/'))
		return 0;
	for (end = strtoull(dash + 1, NULL, 16) / getpagesize(); page < end;
	     page += ENTRIES_PER_READ) {
		ssize_t bytes = pread(pages->pagemap, entries,
				      MIN(end - page, ENTRIES_PER_READ) * sizeof(entries[0]),
				      (off_t)(page * sizeof(entries[0])));

		if (bytes <= 0)
			return bytes ? -errno : 0;
		for (size_t i = 0; i < bytes / sizeof(entries[0]); i++)
			if ((entries[i] & PAGEMAP_PRESENT_FILE) == PAGEMAP_PRESENT_FILE)
				pages->bytes += getpagesize();
	}
	return 0;
}

static const char *within(const char *folder, const char *name, char path[PATH_MAX])
{
	return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ? path : "";
}

struct footprint footprint_resident(const char *process)
{
	char path[PATH_MAX];
	AUTO(fd_close) int pagemap = open(within(process, "pagemap", path), O_RDONLY | O_CLOEXEC);
	struct footprint footprint = { UNKNOWN, UNKNOWN };
	struct file_pages pages = { .pagemap = pagemap };

	if (!textfile_each_line(within(process, "maps", path), add_file_mapping, &pages))
		footprint.files = pages.bytes;
	footprint.anonymous = textfile_value(within(process, "status", path), "RssAnon");
	return footprint;
}

static int add_memlock(char *line, void *total)
{
	const char *key;
	int64_t bytes;

	if (textfile_split_pair(line, &key, &bytes) && strcmp(key, "memlock") == 0)
		(void)value_tally(total, bytes, 1);
	return 0;
}

int64_t footprint_bpf_bytes(const char *process)
{
	char folder[PATH_MAX], path[PATH_MAX];
	AUTO(directory_close) DIR *descriptors = opendir(within(process, "fdinfo", folder));
	int64_t total = 0;

	if (!descriptors)
		return UNKNOWN;
	for (const struct dirent *entry; (entry = readdir(descriptors));)
		if (entry->d_type != DT_DIR)
			(void)textfile_each_line(within(folder, entry->d_name, path), add_memlock,
						 &total);
	return total;
}
