// SPDX-License-Identifier: MIT
/* The column tables. Their names are public: add to them, never rename or remove. */
#include "model/row_types.h"

#include "model/filter.h"
#include "model/group.h"
#include "model/snapshot.h"

/* clang-format off */
#define USAGE_COLUMNS(row) \
	COLUMN(row, usage.virtual, "virtual", BYTES, "address space"), \
	COLUMN(row, usage.unique, "unique", BYTES, "resident, and mapped once"), \
	COLUMN(row, usage.shared, "shared", BYTES, "resident, and mapped more than once"), \
	COLUMN(row, usage.weighted, "weighted", BYTES, "each page divided among its mappings"), \
	COLUMN(row, usage.swap, "swap", BYTES, "swapped out")

#define TRACED_COLUMN(row, member, field, type, more_traits, help) \
	{ #field, COLUMN_##type, COLUMN_TRACED | (more_traits), \
	  offsetof(row, member) + offsetof(struct traced, field), help, #member, NULL, 0 }

#define TRACED_COLUMNS(row, member) \
	TRACED_COLUMN(row, member, faults, TALLY, 0, "page faults while traced"), \
	TRACED_COLUMN(row, member, mmaps, TALLY, 0, "mappings made while traced"), \
	TRACED_COLUMN(row, member, mapped, BYTES, 0, "change in address space while traced"), \
	TRACED_COLUMN(row, member, pages, BYTES, 0, "pages allocated while traced, still live"), \
	TRACED_COLUMN(row, member, slab, BYTES, COLUMN_SAMPLED, "the same, of slab objects"), \
	TRACED_COLUMN(row, member, estimated, FLAG, 0, "slab was scaled up from a sample")

#define PART_COLUMN(row, part, help) COLUMN(row, parts.part, #part, BYTES, help, .edition = 1)

/* What a process has, and a group sums. */
#define OWNER_COLUMNS(row) \
	USAGE_COLUMNS(row), \
	COLUMN(row, page_tables, "page_tables", BYTES, "page tables"), \
	COLUMN(row, held, "held", BYTES, "kept alive without being mapped"), \
	TRACED_COLUMNS(row, traced), \
	COLUMN(row, resident, "resident", BYTES, "all that it maps and is in RAM (RSS)", \
	       .traits = COLUMN_STAND_IN, .edition = 1), \
	PART_COLUMN(row, anon, "of resident, anonymous memory"), \
	PART_COLUMN(row, file, "of resident, files"), \
	PART_COLUMN(row, shmem, "of resident, tmpfs and shared memory"), \
	PART_COLUMN(row, huge, "of resident, in huge pages"), \
	PART_COLUMN(row, lazy_free, "of resident, given back with MADV_FREE"), \
	PART_COLUMN(row, locked, "of resident, locked with mlock()"), \
	COLUMN(row, threads, "threads", TALLY, "how many threads it has", .edition = 1), \
	COLUMN(row, map_count, "map_count", TALLY, "how many mappings it has", .edition = 1)
/* clang-format on */

static const struct column mapping_columns[] = {
	COLUMN(struct mapping, start, "start", ADDRESS, "first address"),
	COLUMN(struct mapping, type, "type", TEXT, "code, data, heap, stack, shmem, file or io"),
	COLUMN(struct mapping, file, "file", TEXT, "the mapped file"),
	USAGE_COLUMNS(struct mapping),
	COLUMN(struct mapping, name, "name", TEXT, "what it is, where no path says so",
	       .edition = 1),
};

const struct row_type mapping_rows = {
	.name = "mappings",
	ROW_LAYOUT(struct mapping, mapping_columns),
};

static const struct column process_columns[] = {
	COLUMN(struct process, pid, "pid", ID, "process id", .traits = COLUMN_KEY),
	COLUMN(struct process, start_time, "start_time", ID, "clock ticks after boot"),
	COLUMN(struct process, comm, "comm", TEXT, "command name", .traits = COLUMN_KEY),
	COLUMN(struct process, exe, "exe", TEXT, "path of the program"),
	COLUMN(struct process, uid, "uid", ID, "user id"),
	COLUMN(struct process, user, "user", TEXT, "user name"),
	COLUMN(struct process, cgroup, "cgroup", TEXT, "path of its memory cgroup"),
	OWNER_COLUMNS(struct process),
	COLUMN(struct process, ppid, "ppid", ID, "process id of its parent", .edition = 1),
	CONTAINER_COLUMNS(struct process, named),
	COLUMN(struct process, cmdline, "cmdline", TEXT, "its arguments, with --cmdline",
	       .traits = COLUMN_ON_REQUEST, .edition = 1),
};

static bool process_matches(const void *row, const struct filter *filter)
{
	const struct process *process = row;

	return filter_matches_task(filter,
				   &(struct filter_task){ process->pid, process->comm, process->uid,
							  process->user, process->cgroup });
}

const struct row_type process_rows = {
	.name = "processes",
	ROW_LAYOUT(struct process, process_columns),
	.order = { "weighted", "resident", "unique", "page_tables", "pid" },
	.matches = process_matches,
	.child = &mapping_rows,
	.child_offset = offsetof(struct process, mappings),
};

static const struct column group_columns[] = {
	COLUMN(struct group, name, "name", TEXT, "what its processes have in common"),
	COLUMN(struct group, processes, "processes", TALLY, "how many processes it has"),
	OWNER_COLUMNS(struct group),
};

const struct row_type group_rows = {
	.name = "groups",
	ROW_LAYOUT(struct group, group_columns),
	.order = { "weighted", "resident", "unique", "page_tables", "name" },
};

static const struct column reference_columns[] = {
	COLUMN(struct reference, pid, "pid", ID, "the process"),
	COLUMN(struct reference, via, "via", TEXT, "how it holds: descriptor, mapping, ..."),
	COLUMN(struct reference, fd, "fd", ID, "the file descriptor, if one is involved"),
};

const struct row_type reference_rows = {
	.name = "references",
	ROW_LAYOUT(struct reference, reference_columns),
};

#define REFERENCES_OF(row)                                                                         \
	.child = &reference_rows, .child_offset = offsetof(row, references), .child_in_terse = true

static const struct column holding_columns[] = {
	COLUMN(struct holding, id, "id", TEXT, "the same in every snapshot of one boot"),
	COLUMN(struct holding, kind, "kind", TEXT, "what it is: memfd, pipe, slab, ..."),
	COLUMN(struct holding, line, "line", TEXT, "the line that it is part of"),
	COLUMN(struct holding, bytes, "bytes", BYTES, "its size", .traits = COLUMN_SAMPLED),
	COLUMN(struct holding, name, "name", TEXT, "what a person would call it"),
	COLUMN(struct holding, references, "pids", PIDS, "the processes that hold it"),
	COLUMN(struct holding, cgroup, "cgroup", TEXT, "that is charged, or else its holder's"),
	COLUMN(struct holding, cgroup_id, "cgroup_id", SERIAL, "of the cgroup that is charged"),
	COLUMN(struct holding, deleted, "deleted", FLAG, "a file that has no name any more"),
	COLUMN(struct holding, estimated, "estimated", FLAG, "known by a count or a sample"),
	COLUMN(struct holding, count, "count", TALLY, "how many objects it is", .edition = 1),
	COLUMN(struct holding, aliases, "aliases", TEXT, "the other names of a merged slab cache",
	       .edition = 1),
	COLUMN(struct holding, module, "module", TEXT, "the module or built-in driver that has it",
	       .edition = 1),
	COLUMN(struct holding, device, "device", TEXT, "the device that it is for", .edition = 1),
	COLUMN(struct holding, chain, "chain", TEXT, "the references that lead to it, with --deep",
	       .edition = 1),
};

static bool holding_matches(const void *row, const struct filter *filter)
{
	const struct holding *holding = row;

	return filter_matches_held(filter, holding->cgroup, &holding->references);
}

const struct row_type holding_rows = {
	.name = "holdings",
	ROW_LAYOUT(struct holding, holding_columns),
	.order = { "bytes", "id" },
	.matches = holding_matches,
	REFERENCES_OF(struct holding),
};

#define FILE_SIZE_COLUMN(field, help)                                                              \
	COLUMN(struct cached_file, field, #field, BYTES, help, .traits = COLUMN_SAMPLED)

static const struct column file_columns[] = {
	COLUMN(struct cached_file, path, "path", TEXT, "its name, or else its device and inode"),
	COLUMN(struct cached_file, kind, "kind", TEXT,
	       "file, tmpfs, memfd, sysv, shmem or metadata"),
	COLUMN(struct cached_file, device, "device", TEXT, "major:minor of its file system"),
	COLUMN(struct cached_file, inode, "inode", SERIAL, "inode number"),
	COLUMN(struct cached_file, size, "size", BYTES, "length of the file"),
	FILE_SIZE_COLUMN(cached, "in memory"),
	FILE_SIZE_COLUMN(mapped, "of that, mapped by a process"),
	FILE_SIZE_COLUMN(dirty, "of that, not yet written"),
	COLUMN(struct cached_file, references, "pids", PIDS, "the processes that hold it"),
	COLUMN(struct cached_file, cgroup, "cgroup", TEXT, "that is charged for most of it"),
	COLUMN(struct cached_file, deleted, "deleted", FLAG, "it has no name any more"),
	COLUMN(struct cached_file, estimated, "estimated", FLAG, "not every page was counted"),
};

static bool file_matches(const void *row, const struct filter *filter)
{
	const struct cached_file *file = row;

	return filter_matches_held(filter, file->cgroup, &file->references);
}

const struct row_type file_rows = {
	.name = "files",
	ROW_LAYOUT(struct cached_file, file_columns),
	.order = { "cached", "path" },
	.matches = file_matches,
	REFERENCES_OF(struct cached_file),
};

#define CGROUP_ADDED(field, type, help)                                                            \
	COLUMN(struct cgroup, field, #field, type, help, .edition = 1)

static const struct column cgroup_columns[] = {
	COLUMN(struct cgroup, path, "path", TEXT, "below the memory controller's root"),
	COLUMN(struct cgroup, id, "id", SERIAL, "inode number of its directory"),
	COLUMN(struct cgroup, dead, "dead", FLAG, "removed, but not yet freed"),
	COLUMN(struct cgroup, container, "container", TEXT, "container id"),
	COLUMN(struct cgroup, pod, "pod", TEXT, "UID of the pod"),
	COLUMN(struct cgroup, unit, "unit", TEXT, "systemd unit"),
	COLUMN(struct cgroup, usage, "usage", BYTES, "all that is charged to it"),
	COLUMN(struct cgroup, anon, "anon", BYTES, "anonymous memory"),
	COLUMN(struct cgroup, file, "file", BYTES, "page cache"),
	COLUMN(struct cgroup, shmem, "shmem", BYTES, "tmpfs, memfd and SysV memory"),
	COLUMN(struct cgroup, kernel, "kernel", BYTES, "kernel memory"),
	COLUMN(struct cgroup, sock, "sock", BYTES, "socket buffers"),
	COLUMN(struct cgroup, swap, "swap", BYTES, "swapped out"),
	COLUMN(struct cgroup, limited, "limited", FLAG, "it has a limit of its own"),
	COLUMN(struct cgroup, limit, "limit", BYTES, "that limit", .only_if = "limited"),
	COLUMN(struct cgroup, working_set, "working_set", BYTES, "usage less inactive files"),
	COLUMN(struct cgroup, weighted, "weighted", BYTES, "weighted size of its processes"),
	COLUMN(struct cgroup, pressure, "pressure", REAL, "percent of time some task waited"),
	COLUMN(struct cgroup, oom_kills, "oom_kills", TALLY, "OOM kills so far"),
	COLUMN(struct cgroup, faults, "faults", TALLY, "page faults while traced",
	       .traits = COLUMN_TRACED),
	COLUMN(struct cgroup, mmaps, "mmaps", TALLY, "mappings made while traced",
	       .traits = COLUMN_TRACED),
	COLUMN(struct cgroup, peak, "peak", BYTES, "highest usage while traced",
	       .traits = COLUMN_TRACED),
	CGROUP_ADDED(high, BYTES, "memory.high, above which it is throttled"),
	CGROUP_ADDED(low, BYTES, "memory.low, which reclaim tries to leave it"),
	CGROUP_ADDED(min, BYTES, "memory.min, which reclaim must leave it"),
	CGROUP_ADDED(high_events, TALLY, "how often it went over memory.high"),
	CGROUP_ADDED(peak_ever, BYTES, "highest usage since it was created"),
	CGROUP_ADDED(effective_limit, BYTES, "the lowest limit of it and its ancestors"),
	CGROUP_ADDED(swap_limit, BYTES, "how much it may swap out"),
	CGROUP_ADDED(stalled_seconds, REAL, "time in which some task waited, so far"),
	COLUMN(struct cgroup, interval_peak, "interval_peak", BYTES,
	       "highest usage since the snapshot before", .traits = COLUMN_TRACED, .edition = 1),
	CONTAINER_COLUMNS(struct cgroup, named),
	IMAGE_COLUMN(struct cgroup, named),
	CGROUP_ADDED(reclaimable, BYTES, "of its usage, what reclaim can take without swap"),
	COLUMN(struct cgroup, unreclaimable_peak, "unreclaimable_peak", BYTES,
	       "estimated peak of the rest, since the snapshot before", .traits = COLUMN_TRACED,
	       .edition = 1),
};

static bool cgroup_matches(const void *row, const struct filter *filter)
{
	const struct cgroup *cgroup = row;

	if (!filter_picks_processes(filter))
		return filter_matches_cgroup(filter, cgroup->path);
	return !cgroup->dead && filter_matches_home(filter, cgroup->path);
}

const struct row_type cgroup_rows = {
	.name = "cgroups",
	ROW_LAYOUT(struct cgroup, cgroup_columns),
	.order = { "usage", "weighted", "path", "id" },
	.matches = cgroup_matches,
};

static const struct column node_columns[] = {
	COLUMN(struct node, id, "id", ID, "NUMA node"),
	COLUMN(struct node, available, "available", BYTES, "what the node could still give"),
	COLUMN(struct node, exhausted, "exhausted", FLAG, "it has nearly nothing to give"),
};

const struct row_type node_rows = {
	.name = "nodes",
	ROW_LAYOUT(struct node, node_columns),
};

static const struct column finding_columns[] = {
	COLUMN(struct finding, id, "id", TEXT, "the kind of finding"),
	COLUMN(struct finding, text, "text", TEXT, "what stands out, and the remedy"),
};

const struct row_type finding_rows = {
	.name = "findings",
	ROW_LAYOUT(struct finding, finding_columns),
};

static const struct column limit_columns[] = {
	COLUMN(struct limit, kind, "kind", TEXT, "which limit: cgroup_max, commit, tmpfs, ..."),
	COLUMN(struct limit, scope, "scope", TEXT, "what it applies to"),
	COLUMN(struct limit, used, "used", BYTES, "how much is in use", .traits = COLUMN_SAMPLED),
	COLUMN(struct limit, limit, "limit", BYTES, "how much it allows"),
	COLUMN(struct limit, estimated, "estimated", FLAG, "used is from a counter that lags"),
	COLUMN(struct limit, state, "state", TEXT, "ok, tight or short"),
	COLUMN(struct limit, text, "text", TEXT, "what binds, and what to do"),
};

const struct row_type limit_rows = {
	.name = "limits",
	ROW_LAYOUT(struct limit, limit_columns),
};

static const struct column check_columns[] = {
	COLUMN(struct check, name, "name", TEXT, "what is compared"),
	COLUMN(struct check, measured, "measured", BYTES, "the census's figure"),
	COLUMN(struct check, kernel, "kernel", BYTES, "the kernel's own counter"),
	COLUMN(struct check, tolerance, "tolerance", BYTES, "how far they may differ"),
	COLUMN(struct check, agrees, "agrees", FLAG, "they differ by no more"),
};

const struct row_type check_rows = {
	.name = "checks",
	ROW_LAYOUT(struct check, check_columns),
};

static const struct column total_columns[] = {
	COLUMN(struct sheet_row, name, "total", TEXT, "name of the total"),
	COLUMN(struct sheet_row, bytes, "bytes", BYTES, "its size"),
};

const struct row_type total_rows = {
	.name = "totals",
	ROW_LAYOUT(struct sheet_row, total_columns),
};

static const struct column line_columns[] = {
	COLUMN(struct sheet_row, name, "line", TEXT, "name of the line"),
	COLUMN(struct sheet_row, total, "total", TEXT, "the total that it is part of"),
	COLUMN(struct sheet_row, bytes, "bytes", BYTES, "its size"),
	COLUMN(struct sheet_row, meaning, "meaning", TEXT, "what it counts"),
};

const struct row_type line_rows = {
	.name = "lines",
	ROW_LAYOUT(struct sheet_row, line_columns),
};

static const struct column origin_columns[] = {
	COLUMN(struct snapshot, host, "host", TEXT, "host name"),
	COLUMN(struct snapshot, boot_id, "boot_id", TEXT, "changes with every boot"),
	COLUMN(struct snapshot, kernel_release, "kernel_release", TEXT, "as in uname -r"),
	COLUMN(struct snapshot, page_size, "page_size", BYTES, "size of a base page"),
	COLUMN(struct snapshot, source, "source", TEXT, "bpf, proc or dump", .edition = 1),
};

const struct row_type origin_row = {
	.name = "origin",
	ROW_LAYOUT(struct snapshot, origin_columns),
};

#define CENSUS_COLUMN(field, type, help)                                                           \
	COLUMN(struct snapshot, census.field, #field, type, help, .section = "census", .edition = 1)

static const struct column capture_columns[] = {
	COLUMN(struct snapshot, trigger, "trigger", TEXT,
	       "interval, signal, pressure, limit or oom"),
	COLUMN(struct snapshot, trimmed, "trimmed", FLAG, "the smaller holdings are summed up"),
	COLUMN(struct snapshot, partial, "partial", FLAG,
	       "a filter, --top or the budget left rows out"),
	COLUMN(struct snapshot, panic, "panic", TEXT, "of a dump: oom, cgroup_oom or other",
	       .edition = 1),
	COLUMN(struct snapshot, panic_cgroup, "panic_cgroup", TEXT, "whose limit caused that",
	       .edition = 1),
	COLUMN(struct snapshot, deep, "deep", FLAG, "kernel memory was searched for owners",
	       .edition = 1),
	CENSUS_COLUMN(attempts, TALLY, "how often the census was taken"),
	CENSUS_COLUMN(retaken_for, TEXT, "hotplug or huge_page_split"),
	CENSUS_COLUMN(retaken_seconds, REAL, "time spent on the discarded attempts"),
	CENSUS_COLUMN(waited_seconds, REAL, "time spent waiting for pages to be freed"),
};

const struct row_type capture_row = {
	.name = "capture",
	ROW_LAYOUT(struct snapshot, capture_columns),
};

static const struct column system_columns[] = {
	COLUMN(struct system, mem_total, "mem_total", BYTES, "memory that the kernel manages"),
	COLUMN(struct system, available, "available", BYTES, "usable without swapping"),
	COLUMN(struct system, reclaimable, "reclaimable", BYTES, "what the kernel could reclaim"),
	COLUMN(struct system, dirty, "dirty", BYTES, "waiting to be written"),
	COLUMN(struct system, writeback, "writeback", BYTES, "being written"),
	COLUMN(struct system, unevictable, "unevictable", BYTES, "locked in memory"),
	COLUMN(struct system, swap_total, "swap_total", BYTES, "swap space"),
	COLUMN(struct system, swap_used, "swap_used", BYTES, "swap space in use"),
	COLUMN(struct system, pressure, "pressure", REAL, "percent of time some task waited"),
	COLUMN(struct system, pressure_full, "pressure_full", REAL, "percent of time all waited"),
	COLUMN(struct system, oom_kills, "oom_kills", TALLY, "OOM kills since boot"),
	COLUMN(struct system, installed, "installed", BYTES, "RAM that the firmware lists",
	       .edition = 1),
	COLUMN(struct system, crash_kernel, "crash_kernel", BYTES, "set aside for kdump",
	       .edition = 1),
	COLUMN(struct system, reserve, "reserve", BYTES, "kept free by the watermarks",
	       .edition = 1),
	COLUMN(struct system, min_free, "min_free", BYTES, "vm.min_free_kbytes, in bytes",
	       .edition = 1),
};

const struct row_type system_row = {
	.name = "system",
	ROW_LAYOUT(struct system, system_columns),
};

#define EVENT_COLUMN(tracer)                                                                       \
	COLUMN(struct trace_summary, events.tracer, #tracer, TALLY, "events seen",                 \
	       .section = "events")

static const struct column trace_columns[] = {
	COLUMN(struct trace_summary, seconds, "seconds", REAL, "how long the tracers ran"),
	COLUMN(struct trace_summary, lost, "lost", TALLY, "events that could not be recorded"),
	COLUMN(struct trace_summary, repaired, "repaired", TALLY, "records found stale"),
	EVENT_COLUMN(faults),
	EVENT_COLUMN(mmap),
	EVENT_COLUMN(pages),
	EVENT_COLUMN(slab),
	TRACED_COLUMNS(struct trace_summary, kernel),
	TRACED_COLUMNS(struct trace_summary, exited),
};

const struct row_type trace_row = {
	.name = "trace",
	ROW_LAYOUT(struct trace_summary, trace_columns),
};
