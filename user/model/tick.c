// SPDX-License-Identifier: MIT
/* A tick's lifetime, and its columns. Their names are public: add to them, never rename. */
#include "model/tick.h"

#include "base/clock.h"
#include "model/filter.h"

#define CGROUP(field, type, ...) COLUMN(struct tick_cgroup, row.field, #field, type, __VA_ARGS__)

static const struct column cgroup_columns[] = {
	CGROUP(path, TEXT, "below the memory controller's root"),
	CGROUP(id, SERIAL, "inode number of its directory"),
	CGROUP(dead, FLAG, "removed since the last tick"),
	CGROUP(container, TEXT, "container id"),
	CGROUP(pod, TEXT, "UID of the pod"),
	CGROUP(unit, TEXT, "systemd unit"),
	CGROUP(usage, BYTES, "all that is charged to it"),
	CGROUP(anon, BYTES, "anonymous memory"),
	CGROUP(file, BYTES, "page cache"),
	CGROUP(shmem, BYTES, "tmpfs, memfd and SysV memory"),
	CGROUP(kernel, BYTES, "kernel memory"),
	CGROUP(sock, BYTES, "socket buffers"),
	CGROUP(swap, BYTES, "swapped out"),
	CGROUP(limited, FLAG, "it has a limit of its own"),
	CGROUP(limit, BYTES, "that limit", .only_if = "limited"),
	CGROUP(working_set, BYTES, "usage less inactive files"),
	CGROUP(weighted, BYTES, "of its processes, at the last census"),
	CGROUP(pressure, REAL, "percent of time some task waited"),
	CGROUP(oom_kills, TALLY, "OOM kills so far"),
	CGROUP(faults, TALLY, "page faults since the start"),
	CGROUP(mmaps, TALLY, "mappings made since the start"),
	CGROUP(peak, BYTES, "highest usage since the last tick"),
	COLUMN(struct tick_cgroup, growth, "growth", BYTES, "of usage since the last tick"),
	COLUMN(struct tick_cgroup, pages, "pages", BYTES, "allocated since the start, still live"),
	COLUMN(struct tick_cgroup, slab, "slab", BYTES, "the same, of slab objects",
	       .traits = COLUMN_SAMPLED),
	COLUMN(struct tick_cgroup, estimated, "estimated", FLAG, "slab is from a sample"),
	CONTAINER_COLUMNS(struct tick_cgroup, row.named),
	IMAGE_COLUMN(struct tick_cgroup, row.named),
};

const struct row_type tick_cgroup_rows = {
	.name = "cgroups",
	ROW_LAYOUT(struct tick_cgroup, cgroup_columns),
	.order = { "usage", "path", "id" },
};

#define PROCESS(field, type, ...) COLUMN(struct tick_process, field, #field, type, __VA_ARGS__)
#define PROCESS_SIZE(field, help) PROCESS(field, BYTES, help, .traits = COLUMN_SAMPLED)
#define PROCESS_TRACED(field, type, ...)                                                           \
	COLUMN(struct tick_process, traced.field, #field, type, __VA_ARGS__, .section = "traced")

static const struct column process_columns[] = {
	PROCESS(pid, ID, "process id"),
	PROCESS(start_time, ID, "clock ticks after boot"),
	PROCESS(comm, TEXT, "command name"),
	PROCESS(uid, ID, "user id"),
	PROCESS(cgroup, TEXT, "path of its memory cgroup"),
	PROCESS(virtual, BYTES, "address space"),
	PROCESS_SIZE(resident, "mapped and in memory, shared or not"),
	PROCESS_SIZE(anon, "of that, anonymous"),
	PROCESS_SIZE(file, "of that, files"),
	PROCESS_SIZE(shmem, "of that, tmpfs, memfd and SysV memory"),
	PROCESS_SIZE(swap, "swapped out"),
	PROCESS_SIZE(weighted, "at the last census, plus growth since"),
	PROCESS_SIZE(growth, "of resident since the last tick"),
	PROCESS_SIZE(peak, "highest resident since the last tick"),
	PROCESS(estimated, FLAG, "the sizes are from counters that lag"),
	PROCESS_TRACED(faults, TALLY, "page faults since the start"),
	PROCESS_TRACED(mmaps, TALLY, "mappings made since the start"),
	PROCESS_TRACED(mapped, BYTES, "change in address space since the start"),
	PROCESS_TRACED(pages, BYTES, "allocated since the start, still live"),
	PROCESS_TRACED(slab, BYTES, "the same, of slab objects", .traits = COLUMN_SAMPLED),
	PROCESS_TRACED(estimated, FLAG, "slab is from a sample"),
	CONTAINER_COLUMNS(struct tick_process, named),
	PROCESS(cmdline, TEXT, "its arguments, with --cmdline", .traits = COLUMN_ON_REQUEST,
		.edition = 1),
};

static bool process_matches(const void *row, const struct filter *filter)
{
	const struct tick_process *process = row;

	return filter_matches_task(filter,
				   &(struct filter_task){ process->pid, process->comm, process->uid,
							  NULL, process->cgroup });
}

const struct row_type tick_process_rows = {
	.name = "processes",
	ROW_LAYOUT(struct tick_process, process_columns),
	.order = { "resident", "pid" },
	.matches = process_matches,
};

static const struct column pace_columns[] = {
	COLUMN(struct census_pace, count, "count", TALLY, "how many have finished"),
	COLUMN(struct census_pace, age, "age", REAL, "seconds since the last"),
	COLUMN(struct census_pace, interval, "interval", REAL, "seconds between two"),
};

const struct row_type census_pace_row = {
	.name = "census",
	ROW_LAYOUT(struct census_pace, pace_columns),
};

static int compare_pid(const void *pid, const void *row)
{
	return COMPARE(*(const int64_t *)pid, ((const struct tick_process *)row)->pid);
}

struct tick_process *tick_process(const struct tick *tick, int64_t pid)
{
	if (!tick->processes.count)
		return NULL;
	return bsearch(&pid, tick->processes.items, tick->processes.count,
		       sizeof(struct tick_process), compare_pid);
}

void tick_begin(struct tick *tick, int64_t time_ns)
{
	names_free(&tick->names);
	tick->names = (struct names){ 0 };
	tick->cgroups.count = tick->processes.count = tick->events.count = 0;
	tick->time_ns = time_ns;
	tick->time = names_add(&tick->names, clock_text(time_ns).text);
}

void tick_free(struct tick *tick)
{
	names_free(&tick->names);
	ARRAY_FREE(&tick->cgroups);
	ARRAY_FREE(&tick->processes);
	ARRAY_FREE(&tick->events);
}
