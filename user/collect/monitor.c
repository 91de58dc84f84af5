// SPDX-License-Identifier: MIT
/* Puts a tick together from the cgroups' files, the tracers and the list of processes. */
#include "collect/monitor.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/timerfd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "collect/census_thread.h"
#include "collect/cmdlines.h"
#include "kernel/cgroup/cgroup_history.h"
#include "kernel/cgroup/headroom.h"
#include "kernel/proc/report/report.h"
#include "kernel/trace/process_rss.h"
#include "kernel/trace/tracer.h"
#include "model/filter.h"
#include "runtimes/container_index.h"

/* For BPF, the census and output. */
#define RESERVED_DESCRIPTORS 256
/* The kernel's buffer and structures for one open file of a cgroup. */
#define DESCRIPTOR_BYTES (5 << 10)
/* Open files may take this part of --max-memory, or of what our own cgroup has left. */
#define DESCRIPTORS_PART 8
/* The cgroups of the ticks, with their history and their output, may take this part of the budget.
 */
#define CGROUPS_PART 4

struct process_size {
	int64_t pid;
	int64_t start_time;
	int64_t resident;
};

struct process_sizes {
	ARRAY(struct process_size) list;
};

struct monitor {
	struct monitor_config config;
	struct collector *collector;
	struct tracer *tracer; /* the collector's; NULL if nothing is traced */
	struct census_thread *census;
	struct cgroup_reader_config reading;
	struct cgroup_reader *reader; /* NULL while there is nothing to read */
	struct cgroup_history *history;
	struct rss_reader *rss_reader; /* NULL unless ticks list processes through BPF */
	struct container_index containers;
	struct command_lines command_lines;
	int timer_fd;

	int64_t ticked_ns; /* CLOCK_MONOTONIC; 0 before the first tick */
	struct tick tick;
	struct traced_cgroups traced;
	struct process_rss_list listed;
	struct process_sizes sizes, sizes_before;
};

static size_t spare_descriptors(int64_t max_memory_bytes)
{
	const int64_t bytes = MIN(max_memory_bytes ?: INT64_MAX, MAX(headroom_bytes(""), 0));
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return 0;
	if (!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }))
		limit.rlim_cur = limit.rlim_max;
	if (limit.rlim_cur < RESERVED_DESCRIPTORS)
		return 0;
	return MIN(limit.rlim_cur - RESERVED_DESCRIPTORS,
		   (size_t)bytes / DESCRIPTORS_PART / DESCRIPTOR_BYTES);
}

static int open_cgroups(struct monitor *monitor)
{
	const char *subtree = monitor->config.cgroup;
	const struct cgroup_history_config history = {
		.whole_machine = !subtree || !subtree[strspn(subtree, "/")],
		.count_oom_kills = !monitor->tracer || !tracer_sees_oom_kills(monitor->tracer),
	};
	int err = cgroup_reader_open(&monitor->reading, &monitor->reader);

	if (err == -ENODEV && subtree)
		return log_error(ERR_UNSUPPORTED, "no memory controller is mounted here");
	if (err == -ENOENT || err == -ENOTDIR)
		return log_error(err, "there is no cgroup %s; memacct --by cgroup lists the paths",
				 subtree ?: "/");
	if (!err || err == -ENODEV)
		err = cgroup_history_new(&history, &monitor->history);
	return err ? log_errno(err, "cannot read the cgroups") : 0;
}

static int start_timer(struct monitor *monitor)
{
	const struct itimerspec times = { clock_timespec(monitor->config.interval_ns), { 0, 1 } };

	monitor->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (monitor->timer_fd < 0 || timerfd_settime(monitor->timer_fd, 0, &times, NULL))
		return log_errno(-errno, "cannot start a timer");
	return 0;
}

int monitor_open(const struct monitor_config *config, struct monitor **out)
{
	AUTO(monitor_close) struct monitor *monitor = calloc(1, sizeof(*monitor));
	int err;

	if (!monitor)
		return log_errno(-ENOMEM, "cannot start");
	monitor->timer_fd = -1;
	monitor->containers.runtimes.root = "";
	monitor->config = *config;
	if (config->collector.trace)
		monitor->config.collector.trace |= TRACE_EVENTS;
	monitor->reading = (struct cgroup_reader_config){
		.root = "",
		.subtree = config->cgroup,
		.descriptors = spare_descriptors(config->collector.max_memory_bytes),
	};
	err = collector_open(&monitor->config.collector, &monitor->collector);
	if (err)
		return err;
	monitor->tracer = collector_tracer(monitor->collector);
	if (config->collector.trace && !monitor->tracer && collector_can_trace(monitor->collector))
		log_message("memory is too short for tracing: no peaks, faults or victims");
	monitor->reading.births = monitor->tracer ? tracer_cgroup_births(monitor->tracer) : NULL;
	monitor->reading.ration = collector_set_aside(monitor->collector, CGROUPS_PART);
	err = open_cgroups(monitor);
	if (!err && config->processes && collector_can_trace(monitor->collector))
		err = process_rss_open(&monitor->rss_reader);
	if (!err)
		err = census_thread_start(monitor->collector, &config->census, &monitor->census);
	if (!err)
		err = start_timer(monitor);
	if (!err)
		*out = MOVE(monitor);
	return err;
}

void monitor_close(struct monitor **variable)
{
	struct monitor *monitor = *variable;

	if (!monitor)
		return;
	census_thread_stop(&monitor->census);
	process_rss_close(&monitor->rss_reader);
	container_index_free(&monitor->containers);
	cgroup_history_free(&monitor->history);
	cgroup_reader_close(&monitor->reader);
	collector_close(&monitor->collector);
	fd_close(&monitor->timer_fd);
	tick_free(&monitor->tick);
	ARRAY_FREE(&monitor->traced.rows);
	ARRAY_FREE(&monitor->listed.rows);
	ARRAY_FREE(&monitor->sizes.list);
	ARRAY_FREE(&monitor->sizes_before.list);
	memory_free(variable);
}

static void begin_tick(struct monitor *monitor)
{
	const int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	struct tick *tick = &monitor->tick;
	uint64_t due;

	tick_begin(tick, clock_now_ns(CLOCK_REALTIME));
	if (read(monitor->timer_fd, &due, sizeof(due)) == sizeof(due) && due)
		tick->dropped_ticks += (int64_t)due - 1;
	tick->seconds = monitor->ticked_ns ? (double)(now_ns - monitor->ticked_ns) / NS_PER_S : NAN;
	monitor->ticked_ns = now_ns;
	tick->source = collector_takes_census(monitor->collector) ? SOURCE_BPF : SOURCE_PROC;
	tick->traced = monitor->tracer;
	tick->trace.events.faults = tick->trace.events.mmap = UNKNOWN;
	tick->trace.events.pages = tick->trace.events.slab = UNKNOWN;
}

/* A subtree that is removed may come back under its name, as when a service restarts. */
static int read_cgroups(struct monitor *monitor)
{
	const struct cgroup_node *first = NULL;
	int err = monitor->reader ? cgroup_reader_update(monitor->reader) : 0;

	if (!err && monitor->config.cgroup &&
	    (!monitor->reader || !cgroup_reader_first(monitor->reader))) {
		cgroup_reader_close(&monitor->reader);
		if (!cgroup_reader_open(&monitor->reading, &monitor->reader))
			err = cgroup_reader_update(monitor->reader);
	}
	if (monitor->reader)
		first = cgroup_reader_first(monitor->reader);
	monitor->tick.unread = monitor->reader ? (int64_t)(cgroup_reader_unread(monitor->reader) +
							   cgroup_reader_refused(monitor->reader)) :
						 0;
	if (!err)
		err = cgroup_history_begin(monitor->history, &monitor->tick, first);
	if (!err && monitor->tracer)
		err = tracer_take_events(monitor->tracer, cgroup_history_note, monitor->history);
	return err ? log_errno(err, "cannot read the cgroups") : 0;
}

static int64_t counted_bytes(int64_t pages)
{
	return MAX(pages, 0) * (int64_t)PAGE_BYTES;
}

static int list_through_bpf(struct monitor *monitor)
{
	int err = process_rss_read(monitor->rss_reader, &monitor->listed);

	if (err)
		return err;
	ARRAY_FOR_EACH(row, &monitor->listed.rows) {
		struct tick_process *process = ARRAY_PUSH(&monitor->tick.processes);

		if (!process)
			return log_errno(-ENOMEM, "cannot list the processes");
		*process = (struct tick_process){
			.pid = row->pid,
			.start_time =
				(int64_t)row->start_boottime_ns / (NS_PER_S / sysconf(_SC_CLK_TCK)),
			.comm = names_add(&monitor->tick.names, row->comm),
			.uid = row->uid,
			.cgroup = cgroup_history_path(monitor->history, row->cgroup_id),
			.virtual = counted_bytes(row->virtual_pages),
			.anon = counted_bytes(row->anon_pages),
			.file = counted_bytes(row->file_pages),
			.shmem = counted_bytes(row->shmem_pages),
			.swap = counted_bytes(row->swap_pages),
		};
		process->resident = process->anon + process->file + process->shmem;
	}
	return 0;
}

/* Sizes are remembered outside the subtree too, for a process that moves into it. */
static int list_processes(struct monitor *monitor)
{
	const struct filter subtree = { .cgroup = monitor->config.cgroup };
	const struct process_sizes spare = monitor->sizes_before;
	struct tick *tick = &monitor->tick;
	size_t kept = 0;
	int err = monitor->rss_reader ? list_through_bpf(monitor) : 0;

	if (!monitor->rss_reader && proc_list_tick_processes("", tick))
		err = log_errno(-ENOMEM, "cannot list the processes");
	if (err)
		return err;
	monitor->sizes_before = monitor->sizes;
	monitor->sizes = spare;
	monitor->sizes.list.count = 0;
	ARRAY_FOR_EACH(process, &tick->processes) {
		struct process_size *size = ARRAY_PUSH(&monitor->sizes.list);

		if (!size)
			return log_errno(-ENOMEM, "cannot list the processes");
		*size = (struct process_size){ process->pid, process->start_time,
					       process->resident };
		process->weighted = process->peak = UNKNOWN;
		process->growth = isnan(tick->seconds) ? UNKNOWN : process->resident;
		process->estimated = true;
		process->traced =
			(struct traced){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, false };
		if (filter_matches_cgroup(&subtree, process->cgroup))
			tick->processes.items[kept++] = *process;
	}
	tick->processes.count = kept;
	return 0;
}

/* The size at the last tick is where growth starts, and the least that the peak can be. */
static void compare_processes(struct monitor *monitor)
{
	ARRAY_FOR_EACH(before, &monitor->sizes_before.list) {
		struct tick_process *process = tick_process(&monitor->tick, before->pid);

		if (!process || process->start_time != before->start_time)
			continue;
		process->growth = process->resident - before->resident;
		if (process->peak != UNKNOWN)
			process->peak = MAX(process->peak, before->resident);
	}
}

static int read_tracers(struct monitor *monitor)
{
	struct tick *tick = &monitor->tick;
	int err = tracer_read_summary(monitor->tracer, &tick->trace);

	if (!err)
		err = tracer_take_tick(monitor->tracer, &monitor->traced, tick);
	if (!err && monitor->reader)
		cgroup_reader_add_traced(monitor->reader, &tick->trace, &monitor->traced);
	return err;
}

int monitor_tick(struct monitor *monitor, const struct tick **out)
{
	int err;

	begin_tick(monitor);
	err = read_cgroups(monitor);
	if (!err && monitor->config.processes)
		err = list_processes(monitor);
	if (!err && monitor->tracer)
		err = read_tracers(monitor);
	if (err)
		return err;
	err = cgroup_history_end(monitor->history, &monitor->traced) ?:
		      container_index_name_tick(&monitor->containers, &monitor->tick);
	if (err)
		return log_errno(err, "cannot finish a tick");
	if (monitor->config.cmdlines)
		cmdlines_add_to_tick(&monitor->command_lines, &monitor->tick,
				     monitor->config.cmdlines);
	compare_processes(monitor);
	census_thread_describe(monitor->census, &monitor->tick);
	*out = &monitor->tick;
	return 0;
}

int monitor_tick_fd(const struct monitor *monitor)
{
	return monitor->timer_fd;
}

int monitor_snapshot_fd(const struct monitor *monitor)
{
	return census_thread_fd(monitor->census);
}

struct snapshot *monitor_take_snapshot(struct monitor *monitor)
{
	return census_thread_take(monitor->census);
}

void monitor_ask_snapshot(struct monitor *monitor, const struct collector_request *request)
{
	census_thread_ask(monitor->census, request);
}
