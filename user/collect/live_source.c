// SPDX-License-Identifier: MIT
/* The running kernel as a source: its memory through BPF, and the rest from /proc and /sys. */
#include "base/cleanup.h"
#include "base/clock.h"
#include "collect/running_machine.h"
#include "collect/thread_count.h"
#include "kernel/cgroup/cgroup_mount.h"
#include "kernel/cgroup/cpu_allowance.h"
#include "kernel/live/calibrate.h"
#include "kernel/live/privilege.h"
#include "kernel/live/window.h"
#include "kernel/proc/counters.h"
#include "kernel/proc/host.h"
#include "kernel/proc/ram.h"
#include "kernel/types.h"

struct live_source {
	struct source source;
	struct types *types;
	struct window *window;
};

static int read_counters(void *context, struct counters *out)
{
	(void)context;
	return counters_read(out);
}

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
		.read_counters = read_counters,
		.pause = clock_pause,
	};
	int err = counters_read(&before);
	struct census_options threaded = *options;
	struct cgroup_mount mount;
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
	machine.roots = roots_of_task(source->kmem, &self);
	/* Kubernetes cannot give a pod the host's cgroup namespace, only its mount. */
	if (!host_in_initial_namespace(NAMESPACE_CGROUP) && !cgroup_mount_find("", &mount) &&
	    mount.above_namespace)
		machine.roots.cgroup_root = 0;
	if (!window_list_bpf(window, &bpf))
		machine.bpf = &bpf;
	threaded.threads = options->threads ?: threads_for(&before, &source->geometry);
	if (!options->threads && threaded.threads > 1)
		threaded.threads = MIN(threaded.threads, cpu_allowance());
	err = census_take(&machine, &threaded, snapshot) ?: counters_read(&after);
	window_wipe(window);
	source->window_bytes = window_memory_bytes(window);
	pages = snapshot->sheet.physical / (int64_t)PAGE_BYTES;
	snapshot->replugged |=
		counters_present_pages(&before) != pages || counters_present_pages(&after) != pages;
	*split = after.huge_pages_split != before.huge_pages_split;
	return err;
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
	.name = SOURCE_BPF,
	.account = account,
	.list_cgroups = running_list_cgroups,
	.list_allocators = running_list_allocators,
	.describe_host = running_describe_host,
	.list_recent_kills = running_list_recent_kills,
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
	source->window_bytes = window_memory_bytes(live->window);
	*out = MOVE(source);
	return 0;
}
