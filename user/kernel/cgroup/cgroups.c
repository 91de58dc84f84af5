// SPDX-License-Identifier: MIT
/* Joins the kernel's figures for each cgroup with those of its processes and the tracers. */
#include "kernel/cgroup/cgroups.h"

#include "base/cleanup.h"
#include "kernel/cgroup/cgroup_reader.h"
#include "kernel/proc/host.h"
#include "survey/cgroup_list.h"

static int add_rows(const struct cgroup_reader *reader, struct snapshot *snapshot)
{
	struct names *names = &snapshot->names;

	for (const struct cgroup_node *node = cgroup_reader_first(reader); node;
	     node = node->next) {
		struct cgroup *row = ARRAY_PUSH(&snapshot->cgroups);

		if (!row)
			return -ENOMEM;
		*row = node->row;
		row->path = names_add(names, row->path);
		row->container = names_add(names, row->container);
		row->pod = names_add(names, row->pod);
		row->unit = names_add(names, row->unit);
	}
	cgroup_list_sort(snapshot);
	if (!cgroup_reader_shares_our_paths(reader, !snapshot_is_from(snapshot, SOURCE_PROC)))
		return snapshot_add_blind_spot(
			snapshot,
			"The memory controller was mounted outside this cgroup namespace: the paths of cgroups differ from those of processes, and their weighted sizes are unknown.");
	cgroup_list_weigh(snapshot, host_in_initial_namespace(NAMESPACE_PID));
	return 0;
}

int cgroups_describe_from(const char *root, struct snapshot *snapshot,
			  const struct traced_cgroups *traced)
{
	AUTO(cgroup_reader_close) struct cgroup_reader *reader = NULL;
	const struct cgroup_reader_config config = {
		.root = root,
		.bounds = true,
		.ration = { .limit_bytes = snapshot->cgroups_bytes,
			    .total_size = snapshot->sheet.physical },
	};
	int err = cgroup_reader_open(&config, &reader);

	if (err && err != -ENOMEM)
		return snapshot_add_blind_spot(
			snapshot,
			"No memory controller is mounted here, so no live cgroup is listed.");
	if (!err)
		err = cgroup_reader_update(reader);
	if (!err && traced)
		cgroup_reader_add_traced(reader, &snapshot->trace, traced);
	if (!err)
		err = add_rows(reader, snapshot);
	if (!err && cgroup_reader_unread(reader))
		err = snapshot_add_blind_spot(
			snapshot,
			"%zu cgroups could not be read, or have paths of over 4 KiB: they count only in their ancestors.",
			cgroup_reader_unread(reader));
	if (!err && cgroup_reader_refused(reader))
		err = snapshot_add_shortage(
			snapshot,
			"%s to list all cgroups: the %zu smallest, and those below them, count only in their ancestors.",
			snapshot->shortage, cgroup_reader_refused(reader));
	return err ? log_errno(err, "cannot list the cgroups") : 0;
}

int cgroups_describe(struct snapshot *snapshot, const struct traced_cgroups *traced)
{
	return cgroups_describe_from("", snapshot, traced);
}
