// SPDX-License-Identifier: MIT
/* Reads cgroupfs and the runtimes' files. */
#include "collect/live_names.h"

#include "base/cleanup.h"
#include "kernel/cgroup/cgroup_paths.h"
#include "runtimes/container_index.h"

int live_names_read(struct snapshot **out)
{
	AUTO(container_index_free) struct container_index index = { .runtimes.root = "" };
	AUTO(cgroup_paths_free) struct cgroup_paths paths = { 0 };
	AUTO(snapshot_free) struct snapshot *snapshot = snapshot_new();
	int err = snapshot ? cgroup_paths_read(&paths) : -ENOMEM;

	ARRAY_FOR_EACH(path, &paths.list) {
		struct cgroup *row = err ? NULL : ARRAY_PUSH(&snapshot->cgroups);

		if (row)
			*row = (struct cgroup){ .path = names_add(&snapshot->names, path->path),
						.id = (int64_t)path->id };
		else
			err = -ENOMEM;
	}
	if (err || container_index_name_snapshot(&index, snapshot) || snapshot->names.exhausted)
		return log_errno(-ENOMEM, "cannot list the cgroups");
	*out = MOVE(snapshot);
	return 0;
}
