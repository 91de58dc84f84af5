// SPDX-License-Identifier: MIT
/* Gives the counts of user stacks their names, and adds them to the list of sites. */
#include "collect/user_sites.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "kernel/cgroup/cgroup_reader.h"
#include "kernel/trace/user_tracer.h"

struct user_sites {
	struct user_tracer *tracer;
	struct cgroup_reader *cgroups; /* NULL without a memory controller */
};

int user_sites_start(struct collector *collector, const struct user_sites_config *config,
		     struct user_sites **out)
{
	AUTO(user_sites_stop) struct user_sites *sites = calloc(1, sizeof(*sites));
	const struct collector_kernel kernel = collector_lend_kernel(collector);
	const struct cgroup_reader_config every_cgroup = { .root = "" };
	int err;

	if (!sites || cgroup_reader_open(&every_cgroup, &sites->cgroups) == -ENOMEM)
		return log_errno(-ENOMEM, "cannot follow user stacks");
	err = user_tracer_start(kernel.geometry, kernel.types, config->pid, config->descendants,
				config->max_memory_bytes, &sites->tracer);
	if (!err)
		*out = MOVE(sites);
	return err;
}

void user_sites_stop(struct user_sites **sites)
{
	if (!*sites)
		return;
	user_tracer_stop(&(*sites)->tracer);
	cgroup_reader_close(&(*sites)->cgroups);
	memory_free(sites);
}

static const char *cgroup_path(const struct user_sites *sites, uint64_t id)
{
	const struct cgroup_node *node =
		sites->cgroups ? cgroup_reader_find(sites->cgroups, id) : NULL;

	return node ? node->row.path : NULL;
}

static int add_site(struct user_sites *sites, const struct user_count *count,
		    const struct user_stack *stack, struct site_list *out)
{
	const __u32 age =
		(__u32)(clock_now_ns(CLOCK_MONOTONIC) >> USER_TIME_SHIFT) - count->tally.oldest;
	const char *frames[USER_FRAMES] = { "[no user stack]" };
	struct allocation allocation = {
		.kind = SITE_USER,
		.bytes = (int64_t)(count->tally.pages * PAGE_BYTES),
		.count = (int64_t)count->tally.pages,
		.pid = count->key.pid,
		.comm = count->tally.comm,
		.cgroup = cgroup_path(sites, count->tally.cgroup_id),
		.age_ns = (int64_t)age << USER_TIME_SHIFT,
		.frames = frames,
	};
	size_t depth = 0;

	for (; depth < USER_FRAMES && stack->frames[depth]; depth++)
		frames[depth] = code_files_name(user_tracer_files(sites->tracer),
						stack->frames[depth], &out->names);
	allocation.depth = MAX(depth, 1);
	return site_list_add(out, &allocation);
}

static int add_blind_spots(const struct user_counts *counts, struct site_list *out)
{
	int err = site_list_add_blind_spot(
		out, "User stacks follow frame pointers. In code built without them the innermost "
		     "function is right, but its callers may be missing or wrong.");

	if (!err && counts->lost_pages)
		err = site_list_add_blind_spot(
			out, "The table of user stacks was full, so some pages count as lost.");
	if (!err && counts->exit_missed)
		err = site_list_add_blind_spot(
			out, "The process ended unseen, so what it held at its exit is unknown.");
	if (!err && counts->exit_cut_short)
		err = site_list_add_blind_spot(
			out,
			"At an exit only the lowest %d GiB of a process are walked, so sites are "
			"missing or too small. End the trace while the process runs.",
			USER_EXIT_GIB);
	return err;
}

int user_sites_collect(struct user_sites *sites, struct site_list *out)
{
	AUTO(user_counts_free) struct user_counts counts = { 0 };
	int err = user_tracer_count(sites->tracer, &counts);

	if (err)
		return err;
	if (sites->cgroups)
		err = cgroup_reader_update(sites->cgroups);
	ARRAY_FOR_EACH(count, &counts.rows) {
		if (count->key.stack >= counts.stacks.count)
			counts.lost_pages += (int64_t)count->tally.pages;
		else if (!err)
			err = add_site(sites, count, &counts.stacks.items[count->key.stack], out);
	}
	out->lost_bytes += counts.lost_pages * (int64_t)PAGE_BYTES;
	out->trace.lost += counts.lost_events;
	err = err ?: add_blind_spots(&counts, out);
	return err ? log_errno(err, "cannot list the user stacks") : 0;
}
