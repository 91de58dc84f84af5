// SPDX-License-Identifier: MIT
/* Matching pids and cgroup subtrees. */
#include "model/filter.h"

#include <string.h>

#include "model/snapshot.h"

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

bool filter_names_cgroup(const char *typed, const char *path)
{
	return path && filter_matches_cgroup(&(struct filter){ .cgroup = typed }, path) &&
	       filter_matches_cgroup(&(struct filter){ .cgroup = path }, typed);
}

static const char *cgroup_of(const struct filter *filter, int64_t pid)
{
	const struct process *process = snapshot_process(filter->snapshot, pid);

	return process ? process->cgroup : NULL;
}

bool filter_matches_home(const struct filter *filter, const char *path)
{
	const char *home = filter->pid ? cgroup_of(filter, filter->pid) : path;

	return home && path && strcmp(home, path) == 0 && filter_matches_cgroup(filter, path);
}

bool filter_matches_held(const struct filter *filter, const char *cgroup,
			 const struct references *references)
{
	const bool charged = filter_matches_cgroup(filter, cgroup);

	if (charged && !filter->pid)
		return true;
	ARRAY_FOR_EACH(reference, &references->list)
		if (filter_matches_pid(filter, reference->pid) &&
		    (charged || filter_matches_cgroup(filter, cgroup_of(filter, reference->pid))))
			return true;
	return false;
}
