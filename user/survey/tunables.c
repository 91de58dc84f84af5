// SPDX-License-Identifier: MIT
/* One function for each limit. One that is not known is left out. */
#include "survey/tunables.h"

#include <inttypes.h>

#include "base/text.h"

#define CROWDED_PROCESSES_MAX 8

/* A host of containers has thousands of tmpfs mounts that are nearly empty. */
#define TMPFS_FROM_ONE_IN 10
#define TMPFS_LISTED_MAX 64
/* Runtimes mask paths with tiny ones, which are meant to be full. */
#define TMPFS_BYTES_MIN (1 << 20)
#define TMPFS_INODES_MIN 64

static const char *name_process(struct snapshot *snapshot, const struct process *process)
{
	return names_format(&snapshot->names, "%s (%" PRId64 ")", process->comm, process->pid);
}

static int add_commit(const struct tunables *tunables, struct snapshot *snapshot)
{
	struct limit limit = {
		.kind = LIMIT_COMMIT,
		.scope = SCOPE_MACHINE,
		.used = tunables->committed,
		.limit = tunables->commit_limit,
	};

	if (tunables->largest_committer)
		limit.culprit = names_format(&snapshot->names, "%s, %s",
					     name_process(snapshot, tunables->largest_committer),
					     text_size(tunables->largest_commitment).text);
	return snapshot_add_limit(snapshot, limit);
}

/* The process with the most mappings, and a few more that are past half of the limit. */
static int add_map_counts(struct snapshot *snapshot, int64_t limit)
{
	const struct process *fullest = NULL;
	int listed = 0, err = 0;

	ARRAY_FOR_EACH(process, &snapshot->processes)
		if (!fullest || process->map_count > fullest->map_count)
			fullest = process;
	ARRAY_FOR_EACH(process, &snapshot->processes)
		if (!err && (process == fullest ||
			     (process->map_count > limit / 2 && listed++ < CROWDED_PROCESSES_MAX)))
			err = snapshot_add_limit(
				snapshot, (struct limit){ .kind = LIMIT_MAP_COUNT,
							  .scope = name_process(snapshot, process),
							  .used = process->map_count,
							  .limit = limit });
	return err;
}

static int add_sockets(struct snapshot *snapshot, const char *kind,
		       const struct socket_memory *memory)
{
	return snapshot_add_limit(snapshot,
				  (struct limit){ .kind = kind,
						  .scope = SCOPE_MACHINE,
						  .used = memory->used,
						  .limit = memory->most,
						  .soft_limit = MAX(memory->pressure, 0) });
}

static int hold_crash_kernel(struct snapshot *snapshot)
{
	const int64_t bytes = snapshot->system.crash_kernel;
	struct holding *holding;

	if (bytes <= 0 || bytes > snapshot->sheet.lines[LINE_KERNEL_BOOT])
		return 0;
	holding = ARRAY_PUSH(&snapshot->holdings);
	if (!holding)
		return -ENOMEM;
	*holding = (struct holding){
		.id = "crash_kernel:0",
		.kind = kind_name(KIND_CRASH_KERNEL),
		.line = line_infos[LINE_KERNEL_BOOT].name,
		.bytes = bytes,
		.name = "set aside for the crash kernel (crashkernel=)",
		.cgroup_id = UNKNOWN,
		.count = UNKNOWN,
	};
	return 0;
}

int tunables_apply(const struct tunables *tunables, struct snapshot *snapshot)
{
	int err;

	snapshot->system.installed = tunables->installed;
	snapshot->system.crash_kernel = tunables->crash_kernel;
	snapshot->system.min_free = tunables->min_free;
	err = hold_crash_kernel(snapshot) ?: add_commit(tunables, snapshot);
	if (!err)
		err = add_map_counts(snapshot, tunables->max_map_count);
	if (!err)
		err = add_sockets(snapshot, LIMIT_TCP, &tunables->tcp);
	return err ?: add_sockets(snapshot, LIMIT_UDP, &tunables->udp);
}

bool tmpfs_limit_is_notable(const struct snapshot *snapshot, const struct limit *limit)
{
	const size_t most =
		limit->used > limit->limit / 2 ? 2 * TMPFS_LISTED_MAX : TMPFS_LISTED_MAX;

	return limit->limit >=
		       (limit_is(limit, LIMIT_TMPFS) ? TMPFS_BYTES_MIN : TMPFS_INODES_MIN) &&
	       limit->used >= limit->limit / TMPFS_FROM_ONE_IN && snapshot->limits.count < most;
}
