// SPDX-License-Identifier: MIT
/* Matching pids and cgroup subtrees. */
#include "model/filter.h"

#include <string.h>

bool filter_matches_pid(const struct filter *filter, int64_t pid)
{
	return !filter->pid || filter->pid == pid;
}

bool filter_matches_cgroup(const struct filter *filter, const char *path)
{
	const char *wanted = filter->cgroup ? filter->cgroup : "";

	for (path = path ? path : "";;) {
		size_t length;

		wanted += strspn(wanted, "/");
		path += strspn(path, "/");
		length = strcspn(wanted, "/");
		if (!length)
			return true;
		if (strcspn(path, "/") != length || memcmp(path, wanted, length) != 0)
			return false;
		wanted += length;
		path += length;
	}
}
