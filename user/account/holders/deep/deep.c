// SPDX-License-Identifier: MIT
/* The steps of the deep search. docs/deep.md has its rules and limits. */
#include "account/holders/deep/reach.h"
#include "account/holders/deep/tally.h"
#include "account/holders/sysfs.h"
#include "base/clock.h"
#include "base/progress.h"
#include "base/stopwatch.h"
#include "base/text.h"

/* Long enough for an object to get from its allocator onto a list, or through RCU. */
#define SECOND_PASS_AFTER_NS NS_PER_S
/* A racing read fails now and then. More than this could hold the pointer to what looks leaked. */
#define UNREAD_BYTES_TOLERATED ((int64_t)1 << 20)

static int find_leaks(struct graph *graph, bool *known)
{
	const struct machine *machine = graph->ctx->census->machine;
	struct snapshot *snapshot = graph->ctx->census->snapshot;
	int64_t suspect_bytes;
	int err;

	graph->step = "looking for leaks";
	err = reach_mark(graph, &suspect_bytes);
	if (!err && suspect_bytes && machine->pause) {
		machine->pause(SECOND_PASS_AFTER_NS);
		graph->step = "looking for leaks again";
		err = reach_mark(graph, &suspect_bytes);
	}
	*known = !err && !graph->ctx->reader->missing &&
		 graph->unread_bytes <= UNREAD_BYTES_TOLERATED;
	if (err == -ENOENT)
		return snapshot_add_blind_spot(
			snapshot,
			"Cannot look for leaks: this kernel does not tell where its variables are.");
	if (!err && graph->unread_bytes > UNREAD_BYTES_TOLERATED)
		return snapshot_add_blind_spot(
			snapshot, "Cannot look for leaks: %s of kernel memory could not be read.",
			text_size(graph->unread_bytes).text);
	return err;
}

static int name_owners(struct graph *graph, bool leaks_known)
{
	struct census *census = graph->ctx->census;
	AUTO(modules_free) struct modules modules = { 0 };
	AUTO(caches_free) struct caches caches = { 0 };
	AUTO(climb_destroy) struct climb drivers = { 0 };
	AUTO(climb_destroy) struct climb devices = { 0 };
	int err;

	graph->step = "following references";
	err = collect_modules(graph->ctx, &modules) ?: caches_init(&caches, graph);
	err = err ?: climb_init(&drivers, graph, &caches, graph->spare_bytes / 2);
	err = err ?: climb_init(&devices, graph, &caches, graph->spare_bytes / 4);
	if (err)
		return err;
	start_at_modules(&drivers, &modules);
	err = start_at_devices(&drivers, &modules);
	climb_run(&drivers);
	devices.within = &drivers;
	err = err ?: start_at_devices(&devices, &modules);
	climb_run(&devices);
	if (!err && (drivers.chains.full || devices.chains.full))
		err = snapshot_add_shortage(
			census->snapshot,
			"%s to follow all references: the deep search names less than it could.",
			census_shortage(census));
	return err   ?:
		       deep_tally(&(struct deep_results){ graph, &modules, &caches, &drivers,
							  &devices, leaks_known });
}

int hold_deep(struct holder_context *ctx)
{
	struct census *census = ctx->census;
	AUTO(graph_destroy) struct graph graph = { 0 };
	struct stopwatch watch = stopwatch_start();
	bool leaks_known = false;
	int err;

	if (!census->options->deep)
		return 0;
	err = graph_build(&graph, ctx);
	if (err == -ENOSPC)
		return snapshot_add_shortage(census->snapshot, "%s for the deep search.",
					     census_shortage(census));
	err = err ?: find_leaks(&graph, &leaks_known);
	stopwatch_lap(&watch, "looking for leaks");
	err = err ?: name_owners(&graph, leaks_known);
	progress_clear();
	log_debug("the deep search read %s", text_size(graph.read_bytes).text);
	if (!err && graph.left_out_bytes)
		err = snapshot_add_shortage(
			census->snapshot,
			"%s to search all slab caches: %s of them got no owner, nor a check for leaks.",
			census_shortage(census), text_size(graph.left_out_bytes).text);
	census->snapshot->deep = !err;
	/* It tries many words that are no addresses. */
	ctx->reader->failures = 0;
	return err;
}
