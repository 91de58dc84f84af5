// SPDX-License-Identifier: MIT
/* Parses stat, status and cgroup. */
#include "kernel/proc/report/process_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/proc/textfile.h"

#define STAT_BYTES 1024
#define STAT_START_TIME 19 /* counted from the word after the name */

struct status {
	struct process row;
	int64_t hugetlb;
};

struct process_path process_path(const struct process_folder *folder, const char *name)
{
	struct process_path path;

	(void)snprintf(path.text, sizeof(path.text), "%s/proc/%" PRId64 "/%s", folder->root,
		       folder->thread ?: folder->pid, name);
	return path;
}

int process_each(const char *root, process_visitor visit, void *context)
{
	AUTO(directory_close) DIR *listing = NULL;
	const struct dirent *entry;
	char path[PATH_MAX];
	int err = 0;

	(void)snprintf(path, sizeof(path), "%s/proc", root);
	listing = opendir(path);
	while (listing && !err && (entry = readdir(listing))) {
		struct process_folder folder = { root, strtoll(entry->d_name, NULL, 10), 0 };

		if (folder.pid > 0)
			err = visit(&folder, context);
	}
	return err;
}

/* The name may hold any byte, a bracket and a newline too. */
static bool read_stat(const struct process_folder *folder, struct names *names, struct process *out)
{
	AUTO(fd_close) int fd = open(process_path(folder, "stat").text, O_RDONLY | O_CLOEXEC);
	char text[STAT_BYTES], *words[TEXTFILE_WORDS_MAX], *start, *end;
	const ssize_t bytes = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	text[MAX(bytes, 0)] = '\0';
	start = strchr(text, '(');
	end = strrchr(text, ')');
	if (!start || end < start || textfile_split_words(end + 1, words) <= STAT_START_TIME)
		return false;
	*end = '\0';
	out->comm = names_add(names, start + 1);
	out->start_time = value_product(strtoll(words[STAT_START_TIME], NULL, 10), 1);
	return true;
}

static int parse_status(char *line, void *context)
{
#define STATUS(key, member)                                                                        \
	{                                                                                          \
		key, offsetof(struct status, member)                                               \
	}
	static const struct keyed_field fields[] = {
		STATUS("PPid", row.ppid),
		STATUS("Threads", row.threads),
		STATUS("VmSize", row.usage.virtual),
		STATUS("VmRSS", row.resident),
		STATUS("RssAnon", row.parts.anon),
		STATUS("RssFile", row.parts.file),
		STATUS("RssShmem", row.parts.shmem),
		STATUS("VmPTE", row.page_tables),
		STATUS("VmSwap", row.usage.swap),
		STATUS("HugetlbPages", hugetlb),
	};
	struct status *status = context;
	const char *key;
	int64_t value;

	if (strncmp(line, "Uid:", strlen("Uid:")) == 0)
		status->row.uid = value_product(strtoll(line + strlen("Uid:"), NULL, 10), 1);
	else if (textfile_split_pair(line, &key, &value))
		textfile_store(fields, ARRAY_SIZE(fields), key, value, status);
	return 0;
}

struct membership {
	struct names *names;
	const char *path;
};

/* "ID:CONTROLLERS:PATH". Where v1 has the memory controller, its line ends the search. */
static int parse_membership(char *line, void *context)
{
	struct membership *membership = context;
	char *controllers;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	if (line && !*controllers)
		membership->path = names_add(membership->names, line);
	for (const char *name; line && (name = strsep(&controllers, ","));) {
		if (strcmp(name, "memory") == 0) {
			membership->path = names_add(membership->names, line);
			return 1;
		}
	}
	return 0;
}

/* The memory of a process whose first thread has ended shows only through the others. */
static void choose_thread(struct process_folder *folder)
{
	AUTO(directory_close) DIR *threads = opendir(process_path(folder, "task").text);
	const struct dirent *entry;

	while (threads && !folder->thread && (entry = readdir(threads)))
		if (strtoll(entry->d_name, NULL, 10) != folder->pid)
			folder->thread = strtoll(entry->d_name, NULL, 10);
}

bool process_read_counters(struct process_folder *folder, struct names *names, struct process *out)
{
	struct membership membership = { names, NULL };
	struct status status = {
		.row = { .pid = folder->pid,
			 .uid = UNKNOWN,
			 .usage = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN },
			 .resident = UNKNOWN,
			 .parts = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN },
			 .ppid = UNKNOWN,
			 .threads = UNKNOWN,
			 .map_count = UNKNOWN,
			 .page_tables = UNKNOWN,
			 .held = UNKNOWN },
	};

	if (textfile_each_line(process_path(folder, "status").text, parse_status, &status) ||
	    (status.row.resident == UNKNOWN && status.row.threads <= 1) ||
	    !read_stat(folder, names, &status.row))
		return false;
	if (status.row.resident == UNKNOWN) {
		choose_thread(folder);
		textfile_each_line(process_path(folder, "status").text, parse_status, &status);
		status.row.threads = value_subtract(status.row.threads, 1);
	}
	if (status.row.resident == UNKNOWN)
		return false;
	textfile_each_line(process_path(folder, "cgroup").text, parse_membership, &membership);
	status.row.cgroup = membership.path;
	status.row.resident += MAX(status.hugetlb, 0);
	*out = status.row;
	return true;
}
