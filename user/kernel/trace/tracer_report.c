// SPDX-License-Identifier: MIT
/* Sums the owner slots by process and by cgroup. */
#include "base/cleanup.h"
#include "kernel/trace/tracer_state.h"

static struct traced nothing_traced(const struct tracer *tracer)
{
	return (struct traced){
		.faults = tracer_figure(tracer, TRACE_FAULTS, 0),
		.mmaps = tracer_figure(tracer, TRACE_MMAP, 0),
		.mapped = tracer_figure(tracer, TRACE_MMAP, 0),
		.pages = tracer_figure(tracer, TRACE_PAGES, 0),
		.slab = tracer_figure(tracer, TRACE_SLAB, 0),
		/* Slab is sampled, and any owner may be the one that found no slot. */
		.estimated = tracer->kinds & TRACE_SLAB || tracer->tables.shared->lost_owner,
	};
}

/* The address space of a process that has ended is gone, unlike the pages that it allocated. */
static void add_slot(struct traced *sum, const struct owner_slot *slot, bool alive)
{
	sum->faults = value_add(sum->faults, slot->faults);
	sum->mmaps = value_add(sum->mmaps, slot->mmaps);
	sum->pages = value_add(sum->pages, slot->pages * (int64_t)PAGE_BYTES);
	sum->slab = value_add(sum->slab, slot->slab * (int64_t)PAGE_BYTES);
	if (alive)
		sum->mapped = value_add(sum->mapped, slot->mapped_pages * (int64_t)PAGE_BYTES);
}

struct listed_process {
	int64_t pid;
	int64_t start_time;
	struct traced *traced;
};

static int compare_processes(const void *left, const void *right)
{
	const struct listed_process *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->start_time, b->start_time);
}

static void report_slot(const struct tracer *tracer, const struct owner_slot *slot,
			const struct array *listed, struct trace_summary *summary)
{
	struct listed_process wanted = { 0 };
	const struct listed_process *found = NULL;
	enum slot_kind kind = slot_kind(slot);

	if (kind == SLOT_UNUSED)
		return;
	if (kind == SLOT_PROCESS && !slot->ended) {
		if (!slot->pid) /* alive, but outside our PID namespace */
			return;
		wanted.pid = slot->pid;
		wanted.start_time = tracer_start_time(tracer, slot);
		if (listed->count)
			found = bsearch(&wanted, listed->items, listed->count, sizeof(wanted),
					compare_processes);
	}
	if (found)
		add_slot(found->traced, slot, true);
	else
		add_slot(kind == SLOT_KERNEL ? &summary->kernel : &summary->exited, slot, false);
}

static int report_owners(struct tracer *tracer, struct snapshot *snapshot)
{
	ARRAY(struct listed_process) listed = { 0 };
	struct traced nothing = nothing_traced(tracer);

	ARRAY_FOR_EACH(process, &snapshot->processes) {
		struct listed_process *entry = ARRAY_PUSH(&listed);

		if (!entry) {
			ARRAY_FREE(&listed);
			return -ENOMEM;
		}
		process->traced = nothing;
		*entry = (struct listed_process){ process->pid, process->start_time,
						  &process->traced };
	}
	ARRAY_SORT(&listed, compare_processes);
	snapshot->trace.kernel = snapshot->trace.exited = nothing;

	pthread_mutex_lock(&tracer->lock);
	for (uint32_t index = 0; index < OWNER_SLOTS; index++)
		report_slot(tracer, &tracer->tables.owners[index], &listed.any, &snapshot->trace);
	pthread_mutex_unlock(&tracer->lock);
	ARRAY_FREE(&listed);
	return 0;
}

static int report_blind_spots(const struct tracer *tracer, struct snapshot *snapshot)
{
	const struct trace_shared *shared = tracer->tables.shared;
	int err = 0;

	ARRAY_FOR_EACH(hook, &tracer->programs.missing)
		err = err   ?:
			      snapshot_add_blind_spot(
				      snapshot, "This kernel has no usable tracepoint %s, so %s.",
				      (*hook)->tracepoint, (*hook)->hides);
	if (!err && fault_events_missed_a_cpu(&tracer->programs.fault_events))
		err = snapshot_add_blind_spot(
			snapshot,
			"A CPU came online after tracing began: its faults are not counted.");
	if (!err && shared->lost_owner)
		err = snapshot_add_blind_spot(
			snapshot,
			"The table of owners was full for %llu events, which are counted with the processes that have ended.",
			shared->lost_owner);
	if (!err && shared->lost_section)
		err = snapshot_add_blind_spot(
			snapshot,
			"%llu allocations were not traced, as their memory was added after tracing began.",
			shared->lost_section);
	if (!err && shared->lost_site)
		err = snapshot_add_blind_spot(
			snapshot,
			"The stacks of %llu allocations could not be taken or found no room, so their pages are not named by their code.",
			shared->lost_site);
	return err;
}

static int report_self(const struct tracer *tracer, struct snapshot *snapshot)
{
	const struct trace_tables *tables = &tracer->tables;
	size_t records_bytes = tables->present_sections * sizeof(*tables->records) +
			       tables->section_limit * sizeof(*tables->sections);
	int err =
		snapshot_add_self(snapshot, "trace_owners", OWNER_SLOTS * sizeof(*tables->owners));

	if (!err && tracer->events)
		err = snapshot_add_self(snapshot, "trace_events", EVENT_RING_BYTES);
	if (!err && records_bytes)
		err = snapshot_add_self(snapshot, "trace_records", (int64_t)records_bytes);
	return err;
}

int tracer_report(struct tracer *tracer, struct snapshot *snapshot)
{
	int err = tracer_read_summary(tracer, &snapshot->trace);

	if (err)
		return err;
	if (report_owners(tracer, snapshot) || report_blind_spots(tracer, snapshot) ||
	    report_self(tracer, snapshot))
		return log_errno(-ENOMEM, "cannot report what was traced");
	snapshot->traced = true;
	return 0;
}

/* A tick starts it anew. Most peaks are 0 already, and their cache lines stay clean. */
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it
static int64_t read_peak(__s64 *pages, const struct tick *tick)
{
	int64_t peak = __atomic_load_n(pages, __ATOMIC_RELAXED);

	if (peak && tick)
		peak = __atomic_exchange_n(pages, 0, __ATOMIC_RELAXED);
	return peak * (int64_t)PAGE_BYTES;
}

static void add_to_process(const struct tracer *tracer, struct owner_slot *slot, struct tick *tick)
{
	struct tick_process *process = tick_process(tick, slot->pid);
	int64_t peak;

	if (!process || process->start_time != tracer_start_time(tracer, slot))
		return;
	add_slot(&process->traced, slot, true);
	peak = read_peak(&slot->peak_pages, tick);
	if (process->peak != UNKNOWN)
		process->peak = MAX(process->peak, peak);
}

/* `row_of` holds, by a cgroup's slot, 1 + the index of its row. `tick` may be NULL. */
static int sum_cgroups(const struct tracer *tracer, uint16_t *row_of, struct traced_cgroups *out,
		       struct tick *tick)
{
	struct owner_slot *owners = tracer->tables.owners;
	struct traced_cgroup empty = { .traced = nothing_traced(tracer) };

	out->machine_peak = read_peak(&tracer->tables.shared->machine_peak_pages, tick);
	for (uint32_t index = OWNER_FIRST_SLOT; index < OWNER_SLOTS; index++) {
		struct owner_slot *slot = &owners[index];
		enum slot_kind kind = slot_kind(slot);
		struct traced_cgroup *row;
		uint32_t cgroup;

		if (kind == SLOT_UNUSED)
			continue;
		if (tick && kind == SLOT_PROCESS && !slot->ended)
			add_to_process(tracer, slot, tick);
		cgroup = kind == SLOT_CGROUP ? index : tables_heir(&tracer->tables, slot);
		if (cgroup == OWNER_SLOT_NOBODY)
			continue;
		if (!row_of[cgroup]) {
			row = ARRAY_PUSH(&out->rows);
			if (!row)
				return -ENOMEM;
			row_of[cgroup] = out->rows.count;
			*row = empty;
			row->id = owners[cgroup].id;
			if (owners[cgroup].ended)
				row->removed_from =
					owners[tables_heir(&tracer->tables, &owners[cgroup])].id;
		}
		row = &out->rows.items[row_of[cgroup] - 1];
		add_slot(&row->traced, slot, kind == SLOT_PROCESS && !slot->ended);
		if (kind != SLOT_CGROUP)
			continue;
		row->peak = read_peak(&slot->peak_pages, tick);
		row->needed_least = read_peak(&slot->needed.least_pages, tick);
		row->needed_most = read_peak(&slot->needed.most_pages, tick);
	}
	return 0;
}

static int read_cgroups(struct tracer *tracer, struct traced_cgroups *out, struct tick *tick)
{
	AUTO(memory_free) uint16_t *row_of = calloc(OWNER_SLOTS, sizeof(*row_of));
	int err = -ENOMEM;

	out->rows.count = 0;
	if (row_of) {
		pthread_mutex_lock(&tracer->lock);
		err = sum_cgroups(tracer, row_of, out, tick);
		/* Now removed cgroups can give up their slots, and no tick misses them. */
		if (tick) {
			tracer->just_ticked = true;
			pthread_cond_signal(&tracer->wake);
		}
		pthread_mutex_unlock(&tracer->lock);
	}
	if (err)
		return log_errno(err, "cannot read what was traced of each cgroup");
	ARRAY_SORT(&out->rows, traced_cgroup_compare_ids);
	return 0;
}

int tracer_read_cgroups(struct tracer *tracer, struct traced_cgroups *out)
{
	return read_cgroups(tracer, out, NULL);
}

int tracer_take_tick(struct tracer *tracer, struct traced_cgroups *out, struct tick *tick)
{
	const struct traced nothing = nothing_traced(tracer);
	const bool sees_peaks = programs_use(&tracer->programs, "rss_stat");

	ARRAY_FOR_EACH(process, &tick->processes) {
		process->traced = nothing;
		process->peak = sees_peaks ? process->resident : UNKNOWN;
	}
	return read_cgroups(tracer, out, tick);
}
