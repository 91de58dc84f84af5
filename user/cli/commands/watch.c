// SPDX-License-Identifier: MIT
/* `memacct watch`: a tick every interval, for as long as anyone reads. */
#include <inttypes.h>
#include <limits.h>
#include <stdio_ext.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "cli/command.h"
#include "sinks/output_file.h"
#include "base/interrupt.h"
#include "collect/monitor.h"
#include "cli/option_rules.h"
#include "sinks/nonblocking_writer.h"
#include "cli/filter_check.h"
#include "model/cgroup_label.h"
#include "output/tick.h"

#define CENSUS_INTERVAL_NS (60 * NS_PER_S)
#define CPU_SHARE 0.008 /* leaves a margin to 1% */

/* How long a reader may take, at the end, for a tick of which it has a part. */
#define FAREWELL_NS NS_PER_S

enum stream_table {
	STREAM_CGROUPS,
	STREAM_PROCESSES,
	STREAM_EVENTS
};

static const char *const table_names[] = { "cgroups", "processes", "events", NULL };

/* A cgroup's figures include its descendants', so the last three only choose among the rows. */
static const enum grouping listings[] = { BY_CGROUP, BY_PROCESS, BY_UNIT, BY_CONTAINER, BY_POD };

struct watch {
	const struct options *options;
	struct monitor *monitor;
	struct nonblocking_writer *writer;
	FILE *text; /* into `block`, which every tick reuses */
	char *block;
	size_t block_bytes;
	struct style style;
	int signal_fd;
	int64_t ticks;
	int pidfd;	     /* of --pid, if that names one process */
	bool ended;	     /* all of its processes have */
	char home[PATH_MAX]; /* the cgroup that it was last seen in */
};

static bool by_process(const struct options *options)
{
	if (options->given & OPTION(TABLE))
		return options->own_table == STREAM_PROCESSES;
	if (options->given & OPTION(BY))
		return options->query.by == BY_PROCESS;
	return options->given & (PROCESS_FILTERS | OPTION(CMDLINE));
}

static const struct row_type *sorted_type(const struct options *options)
{
	return by_process(options) ? &tick_process_rows : &tick_cgroup_rows;
}

static int check_options(const struct options *options)
{
	const bool has_by = options->given & OPTION(BY);
	bool can_list = !has_by;

	for (size_t i = 0; i < ARRAY_SIZE(listings); i++)
		can_list |= options->query.by == listings[i];
	if (!can_list)
		return log_error(ERR_USAGE,
				 "--by: watch lists by process, cgroup, unit, container or pod");
	if (options_check_table(options))
		return ERR_USAGE;
	if (has_by && options->given & OPTION(TABLE))
		return log_error(ERR_USAGE, "give either --by or --table");
	if (options->own_table == STREAM_EVENTS && options->given & (OPTION(SORT) | OPTION(TOP)))
		return log_error(ERR_USAGE, "--sort and --top do not apply to events");
	return options_check_sort(options, sorted_type(options));
}

static void view_release(struct tick_view *view)
{
	selection_free(&view->cgroups);
	selection_free(&view->processes);
	selection_free(&view->events);
}

static bool is_home(const struct watch *watch, const struct tick *tick, const char *path)
{
	if (!path || watch->pidfd >= 0)
		return path && strcmp(path, watch->home) == 0;
	ARRAY_FOR_EACH(process, &tick->processes)
		if (process->cgroup && strcmp(process->cgroup, path) == 0 &&
		    tick_process_rows.matches(process, &watch->options->query.filter))
			return true;
	return false;
}

/* A filter keeps the processes that it picks, their cgroups, and the events of either. */
static bool is_picked(const struct watch *watch, const struct tick *tick,
		      const struct row_type *type, const void *row)
{
	const struct filter *filter = &watch->options->query.filter;

	if (type == &tick_process_rows)
		return !watch->ended && type->matches(row, filter);
	if (type == &tick_cgroup_rows)
		return is_home(watch, tick, ((const struct tick_cgroup *)row)->row.path);
	return type->matches(row, filter) ||
	       is_home(watch, tick, ((const struct memory_event *)row)->cgroup);
}

static int select_rows(const struct watch *watch, const struct tick *tick,
		       struct selection *selection, const struct row_type *type,
		       const struct array *source)
{
	int err = selection_fill(selection, type, source, NULL);

	if (err || !filter_picks_processes(&watch->options->query.filter))
		return err;
	selection->matched = 0;
	ARRAY_FOR_EACH(row, &selection->rows)
		if (is_picked(watch, tick, type, *row))
			selection->rows.items[selection->matched++] = *row;
	selection->rows.count = selection->matched;
	return 0;
}

/* Whether it is the cgroup of a unit, container or pod itself, and not one above or below. */
static bool is_level(const struct cgroup *cgroup, enum grouping by)
{
	const struct cgroup_levels levels = cgroup_named_levels(cgroup->path, &cgroup->named);
	const size_t end = by == BY_UNIT ? levels.unit_end :
			   by == BY_POD	 ? levels.pod_end :
					   levels.container_end;

	return end && !cgroup->path[end] && !(by == BY_CONTAINER && levels.conmon);
}

static void keep_level(struct selection *cgroups, enum grouping by)
{
	if (by == BY_PROCESS || by == BY_CGROUP)
		return;
	cgroups->matched = 0;
	ARRAY_FOR_EACH(row, &cgroups->rows)
		if (is_level(&((const struct tick_cgroup *)*row)->row, by))
			cgroups->rows.items[cgroups->matched++] = *row;
	cgroups->rows.count = cgroups->matched;
}

static int render(FILE *out, const struct watch *watch, const struct tick *tick)
{
	const struct options *options = watch->options;
	const struct query *query = &options->query;
	AUTO(view_release) struct tick_view view = { .tick = tick, .sort = query->sort };
	struct selection *rows = by_process(options) ? &view.processes : &view.cgroups;

	if (select_rows(watch, tick, &view.cgroups, &tick_cgroup_rows, &tick->cgroups.any) ||
	    select_rows(watch, tick, &view.events, &event_rows, &tick->events.any) ||
	    (by_process(options) &&
	     select_rows(watch, tick, rows, &tick_process_rows, &tick->processes.any)))
		return -ENOMEM;
	keep_level(&view.cgroups, query->by);
	selection_rank(rows, query->sort, query->top);
	if (options->format == FORMAT_TEXT)
		return tick_write_text(out, &watch->style, &view);
	if (options->format == FORMAT_JSON)
		return tick_write_json(out, &view);
	tick_write_csv(out, tick, options->own_table == STREAM_EVENTS ? &view.events : rows);
	return 0;
}

/* After the tick, so that no later owner of the pid is taken for the process. */
static int follow_process(struct watch *watch, const struct tick *tick)
{
	const struct filter *filter = &watch->options->query.filter;
	const struct tick_process *process = tick_process(tick, filter->pid);

	watch->ended = poll(&(struct pollfd){ watch->pidfd, POLLIN, 0 }, 1, 0) > 0;
	if (!watch->ticks && (!process || watch->ended))
		return filter_log_no_process(filter->pid, filter->cgroup);
	if (watch->ended)
		log_message("process %" PRId64 " has ended", filter->pid);
	else if (process && process->cgroup)
		(void)snprintf(watch->home, sizeof(watch->home), "%s", process->cgroup);
	return 0;
}

static int follow_processes(struct watch *watch, const struct tick *tick)
{
	const struct filter *filter = &watch->options->query.filter;

	ARRAY_FOR_EACH(process, &tick->processes)
		if (tick_process_rows.matches(process, filter))
			return 0;
	if (!watch->ticks)
		return filter_log_unmatched(filter, "");
	watch->ended = true;
	log_message("the processes have ended");
	return 0;
}

static int take_tick(struct watch *watch)
{
	const struct tick *tick;
	int err = monitor_tick(watch->monitor, &tick);

	if (!err && watch->pidfd >= 0)
		err = follow_process(watch, tick);
	else if (!err && watch->options->query.filter.pid)
		err = follow_processes(watch, tick);
	if (err)
		return err;
	if (!watch->ticks++ && !tick->cgroups.count && !by_process(watch->options))
		return log_error(ERR_UNSUPPORTED,
				 "no memory controller is mounted here; --by process does without");
	if (fseek(watch->text, 0, SEEK_SET) || render(watch->text, watch, tick) ||
	    fflush(watch->text) || ferror(watch->text))
		return log_errno(-ENOMEM, "cannot format the output");
	nonblocking_writer_put(watch->writer, watch->block, watch->block_bytes);
	return nonblocking_writer_flush(watch->writer, 0);
}

enum source {
	SOURCE_WRITER,
	SOURCE_SIGNAL,
	SOURCE_TICK,
	SOURCES
};

/* Waits for the first `count` sources, until `end_ns` at most, and serves the outlet. */
static int await(struct watch *watch, struct pollfd fds[SOURCES], nfds_t count, int64_t end_ns)
{
	const int64_t left_ms = MAX(end_ns - clock_now_ns(CLOCK_MONOTONIC), 0) / NS_PER_MS + 1;
	int retry_ms;

	fds[SOURCE_WRITER] = nonblocking_writer_pollfd(watch->writer, &retry_ms);
	fds[SOURCE_SIGNAL] = (struct pollfd){ watch->signal_fd, POLLIN, 0 };
	fds[SOURCE_TICK] = (struct pollfd){ monitor_tick_fd(watch->monitor), POLLIN, 0 };
	if (poll(fds, count, (int)MIN(left_ms, retry_ms < 0 ? INT_MAX : retry_ms)) < 0 &&
	    errno != EINTR)
		return log_errno(-errno, "cannot wait for the next tick");
	return nonblocking_writer_flush(watch->writer, fds[SOURCE_WRITER].revents);
}

/* No tick is taken while the last waits for its reader, so events and peaks keep for the next. */
static int stream(struct watch *watch)
{
	const struct options *options = watch->options;
	const int64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
	int64_t end_ns = start_ns + MIN(options->duration_ns ?: INT64_MAX, INT64_MAX - start_ns);
	struct pollfd fds[SOURCES];
	int err;

	do {
		const bool busy = nonblocking_writer_is_busy(watch->writer);

		if (!busy && (watch->ended || (options->count && watch->ticks == options->count)))
			return 0;
		err = await(watch, fds, busy ? SOURCE_TICK : SOURCES, end_ns);
		if (!err && fds[SOURCE_TICK].revents)
			err = take_tick(watch);
	} while (!err && !fds[SOURCE_SIGNAL].revents && clock_now_ns(CLOCK_MONOTONIC) < end_ns);

	end_ns = clock_now_ns(CLOCK_MONOTONIC) + FAREWELL_NS;
	while (!err && nonblocking_writer_is_torn(watch->writer) &&
	       clock_now_ns(CLOCK_MONOTONIC) < end_ns)
		err = await(watch, fds, SOURCE_SIGNAL, end_ns);
	return err;
}

static struct monitor_config config_for(const struct options *options)
{
	return (struct monitor_config){
		.collector = options_collector(options, options_tracers(options)),
		.cgroup = options->query.filter.cgroup,
		.processes = by_process(options) || options->given & PROCESS_FILTERS,
		.cmdlines = by_process(options) ? options_cmdlines(options) : NULL,
		.interval_ns = options->interval_ns ?: NS_PER_S,
		.census = {
			/* Processes need it for their weighted sizes; drift takes time. */
			.first_ns = by_process(options) ? 0 : CENSUS_INTERVAL_NS,
			.interval_ns = CENSUS_INTERVAL_NS,
			.cpu_share = CPU_SHARE,
		},
	};
}

static void watch_release(struct watch *watch)
{
	nonblocking_writer_close(&watch->writer);
	monitor_close(&watch->monitor);
	fd_close(&watch->signal_fd);
	fd_close(&watch->pidfd);
	stream_close(&watch->text);
	memory_free(&watch->block);
}

static int run(const struct options *options)
{
	const struct monitor_config config = config_for(options);
	AUTO(interrupt_release) struct interrupt interrupt = { 0 };
	AUTO(output_file_close) struct output_file *output = NULL;
	AUTO(watch_release)
	struct watch watch = { .options = options, .signal_fd = -1, .pidfd = -1 };
	int err = check_options(options) ?: output_file_check(options->output);

	if (!err)
		err = filter_check_cgroup(options->query.filter.cgroup);
	if (!err && filter_only_pid(&options->query.filter)) {
		watch.pidfd = filter_open_process(options->query.filter.pid);
		err = MIN(watch.pidfd, 0);
	}
	/* Before signals are held: opening a FIFO waits for its reader. */
	if (!err)
		err = output_file_open(options->output, &output);
	if (err)
		return err;
	interrupt_hold(&interrupt);
	watch.signal_fd = interrupt_open_fd();
	if (watch.signal_fd < 0)
		return log_errno(watch.signal_fd, "cannot wait for signals");
	watch.text = open_memstream(&watch.block, &watch.block_bytes);
	if (!watch.text)
		return log_errno(-ENOMEM, "cannot start");
	__fsetlocking(watch.text, FSETLOCKING_BYCALLER);
	watch.style = style_detect(output_file_fd(output));
	watch.style.exact_bytes = options->given & OPTION(BYTES);
	if (!isatty(output_file_fd(output)))
		watch.style.width = SIZE_MAX;
	err = monitor_open(&config, &watch.monitor);
	if (!err)
		err = nonblocking_writer_open(output_file_fd(output),
					      options->output ?: "standard output", &watch.writer);
	/* A file takes its name now, so that it can be followed as it grows. */
	if (!err)
		err = output_file_commit(output);
	return err ? err : stream(&watch);
}

static void offer(const struct options *options, enum option_id id, struct choices *out)
{
	if (id == OPTION_SORT)
		choices_add_columns(out, sorted_type(options));
	for (size_t i = 0; id == OPTION_BY && i < ARRAY_SIZE(listings); i++)
		choices_add(out, grouping_names[listings[i]], NULL, listings[i]);
}

const struct command watch_command = {
	.name = "watch",
	.summary = "Print each cgroup's memory every second, with peaks and OOM kills",
	.options = FILTERS | OPTION(CMDLINE) | OPTION(BY) | OPTION(SORT) | OPTION(TOP) |
		   OPTION(FORMAT) | OPTION(TABLE) | OPTION(BYTES) | OPTION(OUTPUT) |
		   OPTION(INTERVAL) | OPTION(COUNT) | OPTION(DURATION) | OPTION(TRACE) |
		   OPTION(MAX_MEMORY) | OPTION(THREADS) | OPTION(SOURCE),
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV),
	.tables = table_names,
	.option_help = {
		[OPTION_PID] = "Only these processes, until they end",
		[OPTION_BY] = "By cgroup (the default), process, unit, container or pod",
		[OPTION_OUTPUT] = "Write to FILE, tick by tick",
		[OPTION_DURATION] = "End after this long: 10s, 5m",
	},
	.columns = &tick_cgroup_rows,
	.examples = "  memacct watch --top 10                 The largest cgroups, each second\n"
		    "  memacct watch --sort peak              Who spiked since the last tick?\n"
		    "  memacct watch --cgroup /system.slice   One subtree\n"
		    "  memacct watch --by process --top 5     The largest processes\n"
		    "  memacct watch --pid 812                One process, until it ends\n"
		    "  memacct watch --format json            One line a tick, for a collector\n",
	.offer = offer,
	.run = run,
};
