// SPDX-License-Identifier: MIT
/* The memory cgroups of a dump, with the figures that their files would have shown. */
#include <string.h>

#include "base/cleanup.h"
#include "base/ration.h"
#include "kernel/dump/facts.h"
#include "survey/cgroup_list.h"
#include "model/cgroup_identity.h"

#define PAGE ((int64_t)PAGE_BYTES)
#define DEPTH_MAX 256
#define MEMCGS_MAX (1 << 20)
#define PATH_BYTES 4096
#define ROW_BYTES 1024 /* with its names and its output */
#define UNLIMITED_PAGES (INT64_MAX / PAGE)

enum statistic {
	ANON,
	FILE_PAGES,
	SHMEM,
	KERNEL,
	SOCK,
	INACTIVE_FILE,
	ACTIVE_FILE,
	SLAB_RECLAIMABLE,
	STATISTICS,
};

static const char *const items[STATISTICS] = {
	[ANON] = "node_stat_item.NR_ANON_MAPPED",
	[FILE_PAGES] = "node_stat_item.NR_FILE_PAGES",
	[SHMEM] = "node_stat_item.NR_SHMEM",
	[KERNEL] = "memcg_stat_item.MEMCG_KMEM",
	[SOCK] = "memcg_stat_item.MEMCG_SOCK",
	[INACTIVE_FILE] = "node_stat_item.NR_INACTIVE_FILE",
	[ACTIVE_FILE] = "node_stat_item.NR_ACTIVE_FILE",
	[SLAB_RECLAIMABLE] = "node_stat_item.NR_SLAB_RECLAIMABLE_B",
};

/* What a cgroup and those below it have counted, and not yet added to their ancestors' sums. */
struct subtree {
	uint64_t unflushed[STATISTICS];
	int64_t oom_kills;
};

struct walk {
	struct dump *dump;
	struct reader *reader;
	struct snapshot *snapshot;
	const struct counters *counters;
	int64_t places[STATISTICS]; /* in the arrays of a cgroup; negative if unknown */
	bool unified;
	size_t visited;
	struct ration ration;
	char path[PATH_BYTES];
};

/* From Linux 6.10 a cgroup keeps only some items, and a table gives their places. */
static void find_places(struct walk *walk)
{
	struct reader *reader = walk->reader;
	const uint64_t table = dump_symbol(walk->dump, "mem_cgroup_stats_index");
	const bool has_all =
		has_field(reader, "memcg_vmstats.state") &&
		(int64_t)(field_bytes(reader, "memcg_vmstats.state") / sizeof(int64_t)) ==
			constant_or(reader, "memcg_stat_item.MEMCG_NR_STAT", -1);

	for (enum statistic i = 0; i < STATISTICS; i++) {
		const int64_t item = constant_or(reader, items[i], -1);

		walk->places[i] = has_all ? item : -1;
		/* Item 0 has the first place, which some kernels number 1. */
		if (table && item >= 0)
			walk->places[i] = (uint8_t)read_word(reader, table + item) -
					  (uint8_t)read_word(reader, table);
	}
}

static void add_unflushed(const struct walk *walk, uint64_t memcg, struct subtree *sums)
{
	struct reader *reader = walk->reader;
	const uint64_t cpus = read_field(reader, memcg, "mem_cgroup.vmstats_percpu");
	const uint64_t now = field_address(reader, cpus, "memcg_vmstats_percpu.state");
	const uint64_t flushed = field_address(reader, cpus, "memcg_vmstats_percpu.state_prev");
	const uint64_t pending =
		field_address(reader, read_field(reader, memcg, "mem_cgroup.vmstats"),
			      "memcg_vmstats.state_pending");

	for (enum statistic i = 0; i < STATISTICS; i++) {
		const uint64_t offset = walk->places[i] * sizeof(int64_t);

		if (walk->places[i] >= 0 && now)
			sums->unflushed[i] +=
				read_slot(reader, pending, walk->places[i]) +
				dump_sum_cpus(walk->dump, now + offset, sizeof(int64_t)) -
				dump_sum_cpus(walk->dump, flushed + offset, sizeof(int64_t));
	}
}

static int64_t statistic(const struct walk *walk, uint64_t memcg, const struct subtree *sums,
			 enum statistic which)
{
	struct reader *reader = walk->reader;
	const uint64_t state = field_address(
		reader, read_field(reader, memcg, "mem_cgroup.vmstats"), "memcg_vmstats.state");

	if (walk->places[which] < 0 || !state)
		return UNKNOWN;
	return value_product(MAX((int64_t)(read_slot(reader, state, walk->places[which]) +
					   sums->unflushed[which]),
				 0),
			     which == SLAB_RECLAIMABLE ? 1 : PAGE);
}

/* A bound that is not set is the largest number of pages, and so UNKNOWN. */
static int64_t bytes_in(const struct walk *walk, uint64_t memcg, const char *path)
{
	const int64_t pages = dump_figure(walk->dump, memcg, path);

	return pages == UNKNOWN || pages >= UNLIMITED_PAGES ? UNKNOWN : pages * PAGE;
}

static int64_t count_events(const struct walk *walk, uint64_t memcg, const char *event)
{
	struct reader *reader = walk->reader;

	return value_product(
		(int64_t)read_slot(reader, field_address(reader, memcg, "mem_cgroup.memory_events"),
				   constant(reader, event)),
		1);
}

static void read_pressure(const struct walk *walk, uint64_t group, struct cgroup *row)
{
	struct reader *reader = walk->reader;

	row->pressure = dump_pressure(walk->dump, group, "psi_states.PSI_MEM_SOME");
	if (!isnan(row->pressure))
		row->stalled_seconds =
			(double)read_slot(reader, field_address(reader, group, "psi_group.total"),
					  constant(reader, "psi_states.PSI_MEM_SOME")) /
			1e9;
}

static void read_limits(const struct walk *walk, uint64_t memcg, struct cgroup *row)
{
	row->usage = value_product(bytes_in(walk, memcg, "mem_cgroup.memory.usage"), 1);
	row->limit = bytes_in(walk, memcg, "mem_cgroup.memory.max");
	row->limited = row->limit != UNKNOWN;
	row->peak_ever = value_product(bytes_in(walk, memcg, "mem_cgroup.memory.watermark"), 1);
	row->swap = value_product(bytes_in(walk, memcg, "mem_cgroup.swap.usage"), 1);
	row->swap_limit = bytes_in(walk, memcg, "mem_cgroup.swap.max");
	/* On v1 that counter has memory and swap together. */
	if (!walk->unified) {
		row->swap = value_product(value_subtract(row->swap, row->usage), 1);
		row->swap_limit = value_subtract(row->swap_limit, row->limit);
		return;
	}
	row->high = bytes_in(walk, memcg, "mem_cgroup.memory.high");
	row->low = bytes_in(walk, memcg, "mem_cgroup.memory.low");
	row->min = bytes_in(walk, memcg, "mem_cgroup.memory.min");
	row->high_events = count_events(walk, memcg, "memcg_memory_event.MEMCG_HIGH");
}

static void read_statistics(const struct walk *walk, uint64_t memcg, const struct subtree *sums,
			    struct cgroup *row)
{
	const int64_t inactive = statistic(walk, memcg, sums, INACTIVE_FILE);

	row->anon = statistic(walk, memcg, sums, ANON);
	row->file = statistic(walk, memcg, sums, FILE_PAGES);
	row->shmem = statistic(walk, memcg, sums, SHMEM);
	row->kernel = statistic(walk, memcg, sums, KERNEL);
	row->sock = walk->unified ? statistic(walk, memcg, sums, SOCK) : UNKNOWN;
	row->reclaimable =
		value_add(value_add(inactive, statistic(walk, memcg, sums, ACTIVE_FILE)),
			  walk->unified ? statistic(walk, memcg, sums, SLAB_RECLAIMABLE) : 0);
	row->oom_kills = sums->oom_kills;
	/* Nothing is charged to the root's own counter. */
	if (!row->path[1]) {
		row->usage = value_add(value_add(row->anon, row->file),
				       walk->unified ? value_add(row->kernel, row->sock) : 0);
		row->swap = value_subtract(walk->counters->swap_total, walk->counters->swap_free);
		row->oom_kills = MAX(row->oom_kills, walk->counters->oom_kills);
	}
	if (row->usage != UNKNOWN && inactive != UNKNOWN)
		row->working_set = MAX(row->usage - inactive, 0);
}

static void read_row(struct walk *walk, uint64_t memcg, const struct cgroup *parent,
		     struct cgroup *row)
{
	struct reader *reader = walk->reader;
	const uint64_t cgroup = read_field(reader, memcg, "cgroup_subsys_state.cgroup");

	cgroup_forget_figures(row);
	row->id = (int64_t)read_field(reader, read_field(reader, cgroup, "cgroup.kn"),
				      "kernfs_node.id");
	if (parent)
		read_limits(walk, memcg, row);
	cgroup_inherit_limit(row, parent);
	if (!parent)
		read_pressure(walk, dump_symbol(walk->dump, "psi_system"), row);
	else if (walk->unified && has_field(reader, "cgroup.psi"))
		read_pressure(walk, read_field(reader, cgroup, "cgroup.psi"), row);
}

static void append_name(struct walk *walk, uint64_t memcg, size_t length)
{
	struct reader *reader = walk->reader;
	const uint64_t cgroup = read_field(reader, memcg, "cgroup_subsys_state.cgroup");
	const uint64_t name =
		read_field(reader, read_field(reader, cgroup, "cgroup.kn"), "kernfs_node.name");

	walk->path[length] = '/';
	read_string(reader, name, walk->path + length + 1, sizeof(walk->path) - length - 1);
}

/* Removed cgroups get their rows from the census, but their counts still reach their ancestors. */
static int visit(struct walk *walk, uint64_t memcg, const struct cgroup *parent, int depth,
		 struct subtree *above)
{
	AUTO(addresses_free) struct addresses children = { 0 };
	struct reader *reader = walk->reader;
	const size_t length = strlen(walk->path);
	struct subtree sums = { 0 };
	struct cgroup row = { 0 }, *added;
	int err = collect_list(reader, field_address(reader, memcg, "cgroup_subsys_state.children"),
			       "cgroup_subsys_state.sibling", &children);

	read_row(walk, memcg, parent, &row);
	ARRAY_FOR_EACH(child, &children.list) {
		if (err || read_field(reader, *child, "cgroup_subsys_state.parent") != memcg)
			continue;
		if (depth == DEPTH_MAX || length + 2 >= sizeof(walk->path) ||
		    walk->visited++ > MEMCGS_MAX) {
			walk->ration.refused++;
			break;
		}
		append_name(walk, *child, length);
		err = visit(walk, *child, &row, depth + 1, &sums);
		walk->path[length] = '\0';
	}
	add_unflushed(walk, memcg, &sums);
	/* Only v2 counts the kills below a cgroup as its own. */
	sums.oom_kills = MAX(count_events(walk, memcg, "memcg_memory_event.MEMCG_OOM_KILL"), 0) +
			 (walk->unified ? 0 : sums.oom_kills);
	value_tally(&above->oom_kills, sums.oom_kills, 1);
	for (enum statistic i = 0; i < STATISTICS; i++)
		above->unflushed[i] += sums.unflushed[i];
	if (err || !(read_field(reader, memcg, "cgroup_subsys_state.flags") & CSS_ONLINE) ||
	    (parent &&
	     !ration_admits(&walk->ration, (int64_t)walk->snapshot->cgroups.count * ROW_BYTES,
			    MAX(row.usage, 0))))
		return err;
	cgroup_identify(&row, length ? walk->path : "/", &walk->snapshot->names);
	if (walk->snapshot->names.exhausted || !(added = ARRAY_PUSH(&walk->snapshot->cgroups)))
		return -ENOMEM;
	read_statistics(walk, memcg, &sums, &row);
	*added = row;
	return 0;
}

static uint64_t root_of(struct reader *reader, uint64_t memcg)
{
	for (int depth = 0;
	     depth < DEPTH_MAX && read_field(reader, memcg, "cgroup_subsys_state.parent"); depth++)
		memcg = read_field(reader, memcg, "cgroup_subsys_state.parent");
	return memcg;
}

int dump_list_cgroups(struct dump *dump, uint64_t memcg, const struct counters *counters,
		      struct snapshot *snapshot)
{
	struct reader *reader = &dump->reader;
	const uint64_t root = root_of(reader, memcg);
	const uint64_t hierarchy = read_field(
		reader, read_field(reader, root, "cgroup_subsys_state.cgroup"), "cgroup.root");
	struct walk walk = {
		.dump = dump,
		.reader = reader,
		.snapshot = snapshot,
		.counters = counters,
		.unified = !read_field(reader, hierarchy, "cgroup_root.hierarchy_id"),
		.ration = ration_make(snapshot->cgroups_bytes, snapshot->sheet.physical),
	};
	int err;

	if (!root)
		return snapshot_add_blind_spot(snapshot,
					       "The dumped kernel had no memory cgroups.");
	find_places(&walk);
	err = visit(&walk, root, NULL, 0, &(struct subtree){ 0 });
	cgroup_list_sort(snapshot);
	cgroup_list_weigh(snapshot, true);
	if (!err && walk.ration.refused)
		err = snapshot_add_shortage(
			snapshot,
			"%s to list all cgroups, or they are nested too deeply: %lld count only in their ancestors.",
			snapshot->shortage, (long long)walk.ration.refused);
	return err ? log_errno(err, "cannot list the cgroups") : 0;
}
