// SPDX-License-Identifier: MIT
/* A cgroup's id is the inode of its directory. */
#include "kernel/cgroup/cgroup_paths.h"

#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "kernel/cgroup/cgroup_mount.h"

int cgroup_paths_locate(const char *path, struct cgroup_place *out)
{
	const char *below = path + strspn(path, "/");
	char directory[2 * PATH_MAX];
	struct cgroup_mount mount;
	struct stat status;
	size_t top;

	if (cgroup_mount_find("", &mount))
		return log_error(-ENOENT, "cannot find cgroup %s: no memory controller is mounted",
				 path);
	top = strlen(mount.top + 1);
	if (strncmp(below, mount.top + 1, top) != 0 || (top && below[top] && below[top] != '/'))
		return log_error(-ENOENT, "cgroup %s lies outside %s, which is all that is mounted",
				 path, mount.top);
	(void)snprintf(directory, sizeof(directory), "%s/%s/", mount.directory, below + top);
	if (stat(directory, &status))
		return log_errno(-errno, "cannot find cgroup %s", path);
	*out = (struct cgroup_place){ .id = status.st_ino, .unified = mount.unified };
	return 0;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(((const struct cgroup_path *)a)->id, ((const struct cgroup_path *)b)->id);
}

int cgroup_paths_read(struct cgroup_paths *out)
{
	struct cgroup_mount mount;
	const FTSENT *entry;
	int err = 0;
	FTS *walk;

	if (cgroup_mount_find("", &mount))
		return 0;
	walk = fts_open((char *[]){ mount.directory, NULL },
			FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT, NULL);
	if (!walk)
		return -ENOMEM;
	while (!err && (entry = fts_read(walk))) {
		const char *below = entry->fts_path + strlen(mount.directory);
		struct cgroup_path *cgroup;

		if (entry->fts_info != FTS_D)
			continue;
		cgroup = ARRAY_PUSH(&out->list);
		if (cgroup)
			*cgroup = (struct cgroup_path){
				.id = entry->fts_ino,
				.path = names_format(&out->names, "%s%s",
						     mount.top[1] || !*below ? mount.top : "",
						     below),
			};
		if (!cgroup || out->names.exhausted)
			err = -ENOMEM;
	}
	fts_close(walk);
	ARRAY_SORT(&out->list, compare_ids);
	return err;
}

const char *cgroup_paths_find(const struct cgroup_paths *paths, uint64_t id)
{
	const struct cgroup_path key = { .id = id }, *found = NULL;

	if (paths->list.count)
		found = bsearch(&key, paths->list.items, paths->list.count, sizeof(key),
				compare_ids);
	return found ? found->path : NULL;
}

void cgroup_paths_free(struct cgroup_paths *paths)
{
	ARRAY_FREE(&paths->list);
	names_free(&paths->names);
}
