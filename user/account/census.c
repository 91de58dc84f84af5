// SPDX-License-Identifier: MIT
/* Runs the steps of a census. */
#include <string.h>

#include "account/budget.h"
#include "account/cgroup_name.h"
#include "base/cleanup.h"
#include "base/stopwatch.h"
#include "survey/system.h"

int64_t census_memory_need(const struct geometry *geometry)
{
	return marks_memory_need(geometry) + TABLES_MIN_BYTES;
}

int census_buffers_reserve(struct census_buffers *buffers, const struct geometry *geometry)
{
	AUTO(memory_free) void *tables = malloc(TABLES_MIN_BYTES);
	int err = tables ? marks_init(&buffers->marks, geometry, true) : -ENOMEM;

	if (err)
		return err;
	marks_touch(&buffers->marks);
	explicit_bzero(tables, TABLES_MIN_BYTES);
	buffers->budget_bytes = census_memory_need(geometry);
	return 0;
}

void census_buffers_free(struct census_buffers *buffers)
{
	marks_destroy(&buffers->marks);
	buffers->budget_bytes = 0;
}

static void census_destroy(struct census *census)
{
	ARRAY_FOR_EACH(space, &census->spaces) {
		ARRAY_FREE(&space->processes);
		ARRAY_FREE(&space->mappings);
	}
	ARRAY_FREE(&census->spaces);
	ARRAY_FREE(&census->threads);
	ARRAY_FREE(&census->groups);
	ARRAY_FREE(&census->accounts);
	ARRAY_FREE(&census->memory_mappings);
	ARRAY_FREE(&census->deferred);
	ARRAY_FREE(&census->traced);
	crew_close(&census->crew);
	file_table_free(&census->files);
	cgroup_names_free(census);
	counters_free(&census->before);
	counters_free(&census->after);
	ledger_destroy(&census->ledger);
	table_walker_free(&census->walker);
	reader_destroy(&census->reader);
}

static struct node *node_with_id(struct snapshot *snapshot, uint32_t id)
{
	struct node *added;

	ARRAY_FOR_EACH(node, &snapshot->nodes)
		if (node->id == id)
			return node;
	added = ARRAY_PUSH(&snapshot->nodes);
	if (added)
		added->id = id;
	return added;
}

/* The zones say how many pages there are. Where the ranges of RAM differ, the sheet shows it. */
static int open_nodes(struct census *census)
{
	struct snapshot *snapshot = census->snapshot;
	const struct geometry *geometry = census->machine->geometry;

	ARRAY_FOR_EACH(zone, &census->before.zones) {
		struct node *node = node_with_id(snapshot, zone->node);

		if (!node)
			return -ENOMEM;
		node->sheet.physical += zone->present * (int64_t)PAGE_BYTES;
	}
	ARRAY_FOR_EACH(range, &geometry->ram)
		if (!node_with_id(snapshot, range->node))
			return -ENOMEM;

	ARRAY_FOR_EACH(node, &snapshot->nodes) {
		int64_t unreached = node->sheet.physical;

		ARRAY_FOR_EACH(range, &geometry->ram)
			if (range->node == node->id)
				unreached -= (int64_t)((range->end - range->start) * PAGE_BYTES);
		node->sheet.lines[LINE_UNACCOUNTED_UNREAD] = MAX(unreached, 0);
		node->sheet.over_accounted = MAX(-unreached, 0);
	}
	return 0;
}

static int prepare(struct census *census)
{
	const struct machine *machine = census->machine;
	struct census_buffers *buffers = census->options->buffers;
	int64_t spare = census->options->budget_bytes;
	bool with_marks = spare >= census_memory_need(machine->geometry);
	int err = machine->read_counters(census->machine->context, &census->before);

	if (!err)
		err = open_nodes(census);
	if (!err)
		err = reader_init(&census->reader, machine->kmem, machine->geometry);
	if (err)
		return err;
	if (!page_layout_read(&census->reader, &census->layout))
		return -EPROTO;
	if (census->before.corrupted > 0 || census->before.unaccepted > 0)
		census->reader.fragile = &census->layout;
	census->walker = table_walker_new(&census->reader, &census->layout);
	if (!census->walker)
		return -ENOMEM;

	if (with_marks) {
		spare -= marks_memory_need(machine->geometry);
		/* Beside the page tracer, memory counts for more than a census's speed. */
		err = marks_init(&buffers->marks, machine->geometry, !census->options->owners);
	} else {
		census_buffers_free(buffers);
	}
	if (err)
		return err;
	census->tables_bytes = MAX(spare, TABLES_MIN_BYTES);
	err = crew_open(&census->crew, census->options->threads, census->tables_bytes / 4,
			&census->reader, census->walker, &census->layout);
	if (err)
		return err;
	return ledger_init(&census->ledger, machine->geometry, census->snapshot, &buffers->marks);
}

static int count_before(struct census *census)
{
	counters_free(&census->before);
	return census->machine->read_counters(census->machine->context, &census->before);
}

static int count_after(struct census *census)
{
	return census->machine->read_counters(census->machine->context, &census->after);
}

static int add_up_nodes(struct census *census)
{
	struct sheet *sheet = &census->snapshot->sheet;

	ARRAY_FOR_EACH(node, &census->snapshot->nodes) {
		sheet->physical += node->sheet.physical;
		sheet->over_accounted += node->sheet.over_accounted;
		for (enum line line = 0; line < LINE_COUNT; line++)
			sheet->lines[line] += node->sheet.lines[line];
	}
	return 0;
}

static int describe_system(struct census *census)
{
	system_from_counters(&census->after, census->tallies.pinned_slab, census->snapshot);
	if (census->snapshot->system.reclaimable != UNKNOWN)
		census->snapshot->system.reclaimable += census->tallies.reclaimable_filesystem;
	return cpusets_describe(census);
}

static int note_replugging(struct census *census)
{
	int64_t pages = census->snapshot->sheet.physical / (int64_t)PAGE_BYTES;

	census->snapshot->replugged = counters_present_pages(&census->before) != pages ||
				      counters_present_pages(&census->after) != pages;
	return 0;
}

static int report_own_memory(struct census *census)
{
	return snapshot_add_self(
		census->snapshot, "census",
		ledger_memory_bytes(&census->ledger) + file_table_memory_bytes(&census->files) +
			reader_memory_bytes() + table_walker_memory_bytes() +
			crew_memory_bytes(&census->crew).total +
			(int64_t)(census->accounts.count * sizeof(struct account)));
}

int census_take(const struct machine *machine, const struct census_options *options,
		struct snapshot *snapshot)
{
	static const struct {
		const char *name;
		int (*run)(struct census *census);
	} steps[] = {
		{ "preparing", prepare },
		{ "listing processes", processes_list },
		{ "the walk", spaces_mark },
		{ "finding uninitialised memory", deferred_find },
		{ "the counters before", count_before },
		{ "the sweep", sweep_pages },
		{ "the counters after", count_after },
		{ "reading cached files' inodes", file_table_finish },
		{ "all holders", holders_run },
		{ "working sets", touched_measure },
		{ "dividing shared pages", usage_settle },
		{ "publishing holdings", holdings_publish },
		{ "adding up", add_up_nodes },
		{ "describing the system", describe_system },
		{ "the checks", checks_run },
		{ "looking for hotplug", note_replugging },
		{ "budgeting", budget_close },
		{ "measuring ourselves", report_own_memory },
	};
	struct stopwatch watch = stopwatch_start();
	const int64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
	AUTO(census_buffers_free) struct census_buffers own_buffers = { 0 };
	struct census_options with_buffers = *options;
	AUTO(census_destroy)
	struct census census = {
		.machine = machine,
		.options = &with_buffers,
		.snapshot = snapshot,
	};

	with_buffers.buffers = options->buffers ?: &own_buffers;
	snapshot->verbose = options->verbose;
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		int err = steps[i].run(&census);

		stopwatch_lap(&watch, steps[i].name);
		if (census.reader.missing)
			return log_error(
				ERR_UNSUPPORTED,
				"this kernel has no %s, which the census needs; use a newer memacct",
				census.reader.missing);
		if (!err && (census.ledger.exhausted || snapshot->names.exhausted))
			err = -ENOMEM;
		if (err)
			return log_errno(err, "cannot take the census");
	}
	log_debug("elapsed time of the census, on %zu thread%s: %.3f ms", census.crew.count,
		  census.crew.count == 1 ? "" : "s",
		  (double)(clock_now_ns(CLOCK_MONOTONIC) - start_ns) / NS_PER_MS);
	return 0;
}
