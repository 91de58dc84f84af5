// SPDX-License-Identifier: MIT
/* The running kernel as a source: its memory through BPF, and the rest from /proc and /sys. */
#include "base/cleanup.h"
#include "base/clock.h"
#include "collect/source.h"
#include "kernel/cgroup/cgroups.h"
#include "kernel/features.h"
#include "kernel/live/calibrate.h"
#include "kernel/live/own_roots.h"
#include "kernel/live/privilege.h"
#include "kernel/live/window.h"
#include "kernel/proc/allocators.h"
#include "kernel/proc/counters.h"
#include "kernel/proc/host.h"
#include "kernel/proc/kill_log.h"
#include "kernel/proc/ram.h"
#include "kernel/proc/settings.h"
#include "kernel/proc/slab_aliases.h"

struct live_source {
	struct source source;
	struct types *types;
	struct window *window;
};

static int account(struct source *source, const struct census_options *options,
		   struct snapshot *snapshot, bool *split)
{
	struct window *window = ((struct live_source *)source)->window;
	AUTO(counters_free) struct counters before = { 0 };
	AUTO(counters_free) struct counters after = { 0 };
	AUTO(bpf_objects_free) struct bpf_objects bpf = { 0 };
	AUTO(tasks_free) struct tasks tasks = { 0 };
	struct machine machine = {
		.kmem = source->kmem,
		.geometry = &source->geometry,
		.tasks = &tasks,
		.read_counters = counters_read,
		.pause = clock_pause,
	};
	int err = counters_read(&before);
	struct task self;
	int64_t pages;

	/* Memory can be plugged and unplugged between two snapshots, and we can change cgroup. */
	if (!err)
		err = ram_read("", &before, &source->geometry);
	if (!err)
		err = window_own_task(window, &self);
	if (!err)
		err = window_list_tasks(window, &tasks);
	if (err)
		return err;
	machine.roots = own_roots(source->kmem, &self);
	if (!window_list_bpf(window, &bpf))
		machine.bpf = &bpf;
	err = census_take(&machine, options, snapshot) ?: counters_read(&after);
	pages = snapshot->sheet.physical / (int64_t)PAGE_BYTES;
	snapshot->replugged |=
		counters_present_pages(&before) != pages || counters_present_pages(&after) != pages;
	*split = after.huge_pages_split != before.huge_pages_split;
	return err;
}

static int list_cgroups(struct source *source, const struct traced_cgroups *traced,
			struct snapshot *snapshot)
{
	(void)source;
	return cgroups_describe(snapshot, traced);
}

static int list_allocators(struct source *source, struct snapshot *snapshot)
{
	(void)source;
	return allocators_describe(snapshot);
}

static int describe_host(struct source *source, struct snapshot *snapshot)
{
	host_describe(snapshot);
	if (slab_aliases_add("", snapshot))
		return log_errno(-ENOMEM, "cannot list the merged slab caches");
	if (settings_describe("", snapshot))
		return log_errno(-ENOMEM, "cannot list the limits");
	return features_add_blind_spots(source->types, snapshot);
}

static int list_recent_kills(struct source *source, struct snapshot *snapshot)
{
	(void)source;
	if (snapshot->system.oom_kills > 0 && kill_log_read(snapshot))
		return log_errno(-ENOMEM, "cannot list the recent OOM kills");
	return 0;
}

static void close_live(struct source *source)
{
	struct live_source *live = (struct live_source *)source;

	window_close(&live->window);
	types_free(&live->types);
	geometry_free(&source->geometry);
	free(live);
}

static const struct source_type live_type = {
	.account = account,
	.list_cgroups = list_cgroups,
	.list_allocators = list_allocators,
	.describe_host = describe_host,
	.list_recent_kills = list_recent_kills,
	.close = close_live,
};

static int calibrate_and_prove(struct live_source *live)
{
	AUTO(calibration_release) struct calibration calibration = { .pipe = { -1, -1 } };
	const struct kmem *kmem = window_kmem(live->window);
	const char *contradiction;
	int err = window_own_task(live->window, &calibration.self);

	if (!err)
		err = calibrate(kmem, &live->source.geometry, &calibration);
	if (err)
		return err;
	do
		contradiction = census_prove(kmem, &live->source.geometry, &calibration);
	while (contradiction && calibration_follow_anon(&calibration));
	if (contradiction)
		return calibration_refuse(contradiction);
	return 0;
}

int live_source_open(struct source **out)
{
	struct live_source *live = calloc(1, sizeof(*live));
	AUTO(source_close) struct source *source = (struct source *)live;
	AUTO(counters_free) struct counters counters = { 0 };
	int err;

	if (!live)
		return log_errno(-ENOMEM, "cannot start");
	source->type = &live_type;
	err = privilege_check();
	if (!err)
		err = types_load(&live->types);
	if (!err)
		err = window_open(live->types, &live->window);
	if (!err)
		err = counters_read(&counters);
	if (!err)
		err = ram_read("", &counters, &source->geometry);
	if (!err)
		err = calibrate_and_prove(live);
	if (err)
		return err;
	source->kmem = window_kmem(live->window);
	source->types = live->types;
	source->window_bytes = window_memory_bytes();
	*out = MOVE(source);
	return 0;
}
