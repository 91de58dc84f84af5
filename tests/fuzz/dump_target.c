// SPDX-License-Identifier: MIT
/* Crash dumps: their files, symbols and types, and all that is read before a census. */
#include "base/cleanup.h"
#include "kernel/dump/facts.h"
#include "kernel/dump/gaps.h"
#include "target.h"

static bool describe(struct dump_gaps *gaps, const struct counters *counters,
		     const struct tasks *tasks, const struct geometry *geometry)
{
	AUTO(snapshot_free) struct snapshot *snapshot = snapshot_new();
	AUTO(bpf_objects_free) struct bpf_objects bpf = { 0 };
	struct dump *dump = gaps->dump;
	char name[64];

	REQUIRE(snapshot && ARRAY_PUSH(&snapshot->nodes));
	snapshot->shortage = "";
	snapshot->cgroups_bytes = TARGET_INPUT_MAX_BYTES;
	dump_roots(dump, tasks);
	dump_list_bpf(dump, &bpf);
	dump->kmem.symbol(dump, tasks->list.items[0].address, name, sizeof(name));
	REQUIRE(!dump_list_cgroups(dump, dump_symbol(dump, "root_mem_cgroup"), counters, snapshot));
	REQUIRE(!dump_list_allocators(dump, counters, snapshot));
	REQUIRE(!dump_describe_host(dump, tasks, 0, snapshot) && !dump_read_log(dump, snapshot));
	REQUIRE(!dump_gaps_note(gaps, geometry, snapshot));
	return snapshot->cgroups.count == 2 && snapshot_panicked_for_memory(snapshot);
}

static bool run(const struct input *input)
{
	AUTO(counters_free) struct counters counters = { 0 };
	AUTO(geometry_free) struct geometry geometry = { 0 };
	AUTO(tasks_free) struct tasks tasks = { 0 };
	AUTO(dump_close) struct dump *dump = NULL;
	AUTO(dump_gaps_destroy) struct dump_gaps gaps = { 0 };
	int64_t crash_kernel;

	if (!dump_open(input->path, &dump) && !dump_gaps_init(&gaps, dump) &&
	    !dump_read_counters(dump, &counters) &&
	    !dump_read_geometry(dump, &counters, &geometry, &crash_kernel) &&
	    !dump_list_tasks(dump, &tasks))
		return describe(&gaps, &counters, &tasks, &geometry);
	REQUIRE(target_message_bytes());
	return false;
}

const struct target dump_target = { "dump", run, 1000 };
