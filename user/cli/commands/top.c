// SPDX-License-Identifier: MIT
/* `memacct top`: the running machine, or a recording, on a full screen. */
#include "base/cleanup.h"
#include "base/clock.h"
#include "cli/command.h"
#include "collect/monitor.h"
#include "cli/option_rules.h"
#include "cli/filter_check.h"
#include "cli/show_snapshot.h"
#include "kernel/dump/envelope.h"
#include "kernel/proc/host.h"
#include "tui/terminal.h"
#include "tui/tui.h"
#include "store/store.h"

/* Someone is looking, so the census may cost more than that of `watch`. */
#define CENSUS_PAUSE_NS (5 * NS_PER_S)
#define CENSUS_CPU_SHARE 0.05

enum {
	FD_TICK,
	FD_CENSUS
};

static const struct collector_request browsed = { .verbose = true, .allocators = true };

struct live {
	struct monitor_config config;
	struct monitor *monitor;
	struct snapshot *census;
};

static void live_release(struct live *live)
{
	monitor_close(&live->monitor);
	snapshot_free(&live->census);
}

static int live_update(void *context, size_t index, struct frame *frame)
{
	struct live *live = context;
	struct snapshot *census;

	if (index == FD_TICK)
		return monitor_tick(live->monitor, &frame->tick);
	census = monitor_take_snapshot(live->monitor);
	if (census) {
		snapshot_free(&live->census);
		frame->census = live->census = census;
	}
	return 0;
}

static int live_start(struct frame_source *source, struct frame *frame)
{
	struct live *live = source->context;
	int err = monitor_open(&live->config, &live->monitor);

	if (err)
		return err;
	source->fds[FD_TICK] = monitor_tick_fd(live->monitor);
	source->fds[FD_CENSUS] = monitor_snapshot_fd(live->monitor);
	return live_update(live, FD_TICK, frame);
}

static void live_hurry(void *context)
{
	monitor_ask_snapshot(((struct live *)context)->monitor, NULL);
}

struct replay {
	const struct options *options;
	struct store *store; /* NULL for a dump */
	struct snapshot *census;
	size_t index;
};

static void replay_release(struct replay *replay)
{
	store_close(&replay->store);
	snapshot_free(&replay->census);
}

static int replay_start(struct frame_source *source, struct frame *frame)
{
	const struct replay *replay = source->context;

	*frame = (struct frame){ .census = replay->census,
				 .number = replay->index + 1,
				 .count = replay->store ? store_count(replay->store) : 1 };
	return 0;
}

static int replay_seek(void *context, size_t number, struct frame *frame)
{
	struct replay *replay = context;
	struct snapshot *census;
	int err;

	if (!replay->store)
		return 0;
	err = store_load(replay->store, number - 1, &census);
	if (err)
		return err;
	snapshot_free(&replay->census);
	frame->census = replay->census = census;
	frame->number = number;
	return show_adopt(replay->options, census);
}

static void offer(const struct options *options, enum option_id id, struct choices *out)
{
	(void)options;
	if (id != OPTION_SORT)
		return;
	choices_add_columns(out, &tick_cgroup_rows);
	choices_add_columns(out, &tick_process_rows);
	choices_add_columns(out, &holding_rows);
	choices_add_columns(out, &allocator_rows);
}

static int check_options(const struct options *options)
{
	const char *sort = options->query.sort;
	struct choices columns = { 0 };

	offer(options, OPTION_SORT, &columns);
	if (sort && !choices_find(&columns, sort))
		return options_check_sort(options, &tick_cgroup_rows);
	if (options->from &&
	    (options->given & (OPTION(INTERVAL) | OPTION(TRACE)) ||
	     (options->max_memory_bytes && !envelope_looks_like_dump(options->from))))
		return log_error(ERR_USAGE,
				 "--interval, --trace and --max-memory do not apply with --from");
	if (!terminal_is_usable())
		return log_error(ERR_USAGE, "top needs a terminal, and a TERM that names it; "
					    "memacct watch writes to pipes and files");
	return options->from ? 0 : filter_check(&options->query.filter);
}

/* A file that cannot be read is refused before the screen is taken. */
static int show_recording(const struct options *options, const struct style *style)
{
	AUTO(replay_release) struct replay replay = { .options = options };
	struct frame_source source = { .context = &replay,
				       .start = replay_start,
				       .seek = replay_seek };
	int err;

	if (envelope_looks_like_dump(options->from))
		err = show_read(options, options->from, &browsed, &replay.census);
	else
		err = store_open(options->from, options->query.filter.cgroup, &replay.store, &replay.index) ?:
			      store_load(replay.store, replay.index, &replay.census) ?:
			      show_adopt(options, replay.census);
	return err ?: tui_run(&source, style, &options->query);
}

static int show_machine(const struct options *options, const struct style *style)
{
	AUTO(live_release) struct live live = { 0 };
	struct query query = options->query;
	struct frame_source source = {
		.context = &live,
		.start = live_start,
		.update = live_update,
		.hurry = live_hurry,
	};

	live.config = (struct monitor_config){
		.collector = options_collector(options, options_tracers(options)),
		.cgroup = options->query.filter.cgroup,
		.processes = true,
		.cmdlines = options_cmdlines(options),
		.interval_ns = options->interval_ns ?: NS_PER_S,
		.census.request = browsed,
		.census.interval_ns = CENSUS_PAUSE_NS,
		.census.cpu_share = CENSUS_CPU_SHARE,
		.census.keep = true,
	};
	/* Only root may read the PSS of other users' processes. */
	if (!query.sort && !host_grants_admin())
		query.sort = "resident";
	return tui_run(&source, style, &query);
}

static int run(const struct options *options)
{
	struct style style = style_detect(STDOUT_FILENO);
	const int err = check_options(options);

	if (err)
		return err;
	style.exact_bytes = options->given & OPTION(BYTES);
	return options->from ? show_recording(options, &style) : show_machine(options, &style);
}

const struct command top_command = {
	.name = "top",
	.summary = "Browse cgroups, processes, holdings and slab on a live screen",
	.options = FILTERS | OPTION(CMDLINE) | OPTION(SORT) | OPTION(BYTES) | OPTION(INTERVAL) |
		   OPTION(TRACE) | OPTION(MAX_MEMORY) | OPTION(THREADS) | OPTION(FROM) |
		   OPTION(SOURCE),
	.option_help = { [OPTION_FROM] =
				 "Step through a recording, or browse a JSON report or crash dump" },
	.columns = &tick_cgroup_rows,
	.examples = "  memacct top                      ? lists the keys, q quits\n"
		    "  memacct top --sort growth        What is growing right now?\n"
		    "  memacct top --cgroup /kubepods   One subtree\n"
		    "  memacct top --from night.db@1    Step through a recording with [ and ]\n",
	.offer = offer,
	.run = run,
};
