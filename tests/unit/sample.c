// SPDX-License-Identifier: MIT
/* The figures of the made-up snapshot. */
#include "sample.h"

#include "testing.h"

static const struct sheet sheet = {
	.physical = 16 * GIB,
	.lines = {
		[LINE_PROCESS_ANON] = 7 * GIB,
		[LINE_PROCESS_FILE] = 256 * MIB,
		[LINE_PROCESS_SHMEM] = 768 * MIB,
		[LINE_KERNEL_IMAGE] = 48 * MIB,
		[LINE_KERNEL_MEMMAP] = 256 * MIB,
		[LINE_KERNEL_BOOT] = 100 * MIB,
		[LINE_KERNEL_SLAB] = 512 * MIB,
		[LINE_KERNEL_PAGE_TABLES] = 64 * MIB,
		[LINE_KERNEL_STACKS] = 16 * MIB,
		[LINE_KERNEL_PERCPU] = 8 * MIB,
		[LINE_KERNEL_VMALLOC] = 20 * MIB,
		[LINE_CACHE_FILE] = 3968 * MIB,
		[LINE_CACHE_BUFFERS] = 128 * MIB,
		[LINE_FREE_BUDDY] = 3000 * MIB,
		[LINE_FREE_PERCPU] = 68 * MIB,
		[LINE_UNACCOUNTED_UNTYPED] = 4 * MIB,
	},
};

static const struct owner {
	int64_t pid;
	const char *comm;
	int64_t uid;
	const char *user;
	const char *cgroup;
	struct usage usage;
} owners[] = {
	{ 1, "systemd", 0, "root", "/init.scope", { 160 * MIB, 4 * MIB, 8 * MIB, 6 * MIB, 0 } },
	{ 77, "café", 0, "root", "/", { 8 * KIB, 0, 0, 0, 0 } },
	{ 812, "postgres", 70, "pg", "/db", { 4 * GIB, 1 * GIB, 768 * MIB, 1408 * MIB, 0 } },
	{ 813, "postgres", 70, "pg", "/db/a", { 4 * GIB, 2 * GIB, 768 * MIB, 2432 * MIB, MIB } },
	{ 900, "java", 1000, NULL, "/dbx", { 12 * GIB, 4 * GIB, 4 * MIB, 4098 * MIB, 64 * MIB } },
	{ 4194303, ODD_NAME, 0, "root", NULL, { GIB, 248 * MIB, 0, 248 * MIB, UNKNOWN } },
};

static void add_mapping(struct process *process, struct mapping mapping)
{
	struct mapping *added = ARRAY_PUSH(&process->mappings);

	assert_non_null(added);
	*added = mapping;
}

static void add_process(struct snapshot *snapshot, const struct owner *owner)
{
	struct process *process = ARRAY_PUSH(&snapshot->processes);

	assert_non_null(process);
	*process = (struct process){
		.pid = owner->pid,
		.start_time = 1000 + owner->pid,
		.comm = names_add(&snapshot->names, owner->comm),
		.exe = names_format(&snapshot->names, "/usr/bin/%s", owner->comm),
		.uid = owner->uid,
		.user = owner->user,
		.cgroup = owner->cgroup,
		.usage = owner->usage,
		.resident = owner->usage.unique + owner->usage.shared,
		.parts = { .anon = owner->usage.unique, .shmem = owner->usage.shared },
		.ppid = owner->pid != 1,
		.threads = 1,
		.map_count = 2,
		.page_tables = owner->usage.unique / 512,
		.held = UNKNOWN,
	};
	if (owner->pid != 812)
		return;
	add_mapping(process,
		    (struct mapping){
			    0x55d0c0a00000, "heap", NULL, { 3 * GIB, GIB, 0, GIB, 0 }, NULL });
	add_mapping(
		process,
		(struct mapping){
			0x7f3a00000000,
			"shmem",
			"/dev/shm/a name that is far too long, to fit on a line of eighty columns (deleted)",
			{ GIB, 0, 768 * MIB, 384 * MIB, 0 },
			NULL });
}

static void add_check(struct snapshot *snapshot, struct check check)
{
	struct check *added = ARRAY_PUSH(&snapshot->checks);

	assert_non_null(added);
	*added = check;
}

static void add_node(struct snapshot *snapshot, struct node node)
{
	struct node *added = ARRAY_PUSH(&snapshot->nodes);

	assert_non_null(added);
	*added = node;
}

int sample_setup(void **state)
{
	struct sample *sample = calloc(1, sizeof(*sample));
	struct snapshot *snapshot = snapshot_new();

	*state = sample;
	if (!sample || !snapshot)
		return -1;
	sample->snapshot = snapshot;
	*snapshot = (struct snapshot){
		.time_ns = INT64_C(1700000000042000000),
		.host = "db1",
		.boot_id = "6f1c2a34-0000-4000-8000-123456789abc",
		.kernel_release = "6.12.0",
		.page_size = 4096,
		.source = SOURCE_BPF,
		.census.attempts = 1,
		.sheet = sheet,
		.system = { .mem_total = 15980 * MIB,
			    .available = 7 * GIB,
			    .reclaimable = UNKNOWN,
			    .dirty = MIB,
			    .swap_total = 2 * GIB,
			    .swap_used = 65 * MIB,
			    .pressure = 0.25,
			    .pressure_full = UNKNOWN_PERCENT },
	};
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++)
		add_process(snapshot, &owners[i]);
	add_node(snapshot, (struct node){ .sheet = sheet, .available = 7 * GIB });
	add_check(snapshot, (struct check){ "anon", 7 * GIB, 7 * GIB + 4096, MIB, true });
	return snapshot_add_self(snapshot, "census", 32 * MIB) ||
	       snapshot_add_self(snapshot, "bpf", MIB);
}

int sample_teardown(void **state)
{
	struct sample *sample = *state;

	view_free(&sample->view);
	snapshot_free(&sample->snapshot);
	free(sample);
	return 0;
}

void sample_add_trouble(struct sample *sample)
{
	struct snapshot *snapshot = sample->snapshot;

	snapshot->sheet.lines[LINE_KERNEL_PIPES] = 6902 * MIB;
	snapshot->sheet.lines[LINE_CACHE_FILE] = 28 * MIB;
	snapshot->sheet.lines[LINE_FREE_BUDDY] = 40 * MIB;
	snapshot->sheet.over_accounted = 2 * MIB;
	snapshot->system.available = 160 * MIB;
	snapshot->system.swap_used = 1946 * MIB;
	snapshot->system.pressure = 37.2;
	snapshot->system.oom_kills = 3;
	snapshot->census = (struct census_effort){ 2, RETAKEN_FOR_HOTPLUG, 0.25, 1.275 };
	add_node(snapshot, (struct node){ .id = 1, .available = 2 * MIB, .exhausted = true });
	add_check(snapshot, (struct check){ "slab", 512 * MIB, 640 * MIB, MIB, false });
	assert_int_equal(
		snapshot_add_finding(
			snapshot, "pipes",
			"6.7 GiB is in pipes that %s has filled and nobody reads; end it or its reader.",
			ODD_NAME),
		0);
	for (int i = 1; i <= 4; i++)
		assert_int_equal(snapshot_add_blind_spot(snapshot, "Holder %d is unreadable.", i),
				 0);
}

void sample_add_trace(struct sample *sample)
{
	struct snapshot *snapshot = sample->snapshot;

	snapshot->traced = true;
	snapshot->trace = (struct trace_summary){
		.seconds = 10.002,
		.lost = 2,
		.repaired = 5,
		.events = { 33000, UNKNOWN, 70000, 912345 },
		.kernel = { 0, UNKNOWN, UNKNOWN, 2 * MIB, 64 * KIB, true },
		.exited = { 12, UNKNOWN, UNKNOWN, 0, 0, false },
	};
	ARRAY_FOR_EACH(process, &snapshot->processes)
		process->traced = (struct traced){ .mmaps = UNKNOWN, .mapped = UNKNOWN };
	snapshot_process(snapshot, 812)->traced.faults = 32768;
	snapshot_process(snapshot, 812)->traced.pages = 128 * MIB;
	snapshot_process(snapshot, 77)->traced.slab = 200 * MIB;
	snapshot_process(snapshot, 77)->traced.estimated = true;
}

struct holding *sample_hold(struct sample *sample, struct holding holding, int64_t pid, int64_t fd)
{
	struct holding *added = ARRAY_PUSH(&sample->snapshot->holdings);

	assert_non_null(added);
	*added = holding;
	added->count = holding.count ?: UNKNOWN;
	if (!holding.cgroup_id)
		added->cgroup_id = UNKNOWN;
	if (pid)
		assert_int_equal(references_add(&added->references, pid, "descriptor", fd), 0);
	return added;
}

/* clang-format off */
#define HOLDING(its_id, its_kind, its_line, its_bytes, ...) \
	((struct holding){ .id = (its_id), .kind = (its_kind), .line = (its_line), \
			   .bytes = (its_bytes), .name = __VA_ARGS__ })
/* clang-format on */

static void add_pipes(struct sample *sample)
{
	struct names *names = &sample->snapshot->names;

	for (int i = 0; i < 8; i++) {
		const char *name = names_format(names, "pipe:[%d]", 500 + i);

		sample_hold(sample,
			    HOLDING(names_format(names, "pipe:%d", 500 + i), "pipe", "kernel.pipes",
				    32 * MIB, name),
			    900, 10 + i);
		sample_hold(sample,
			    HOLDING(names_format(names, "pipe:%d:slab", 500 + i), "pipe",
				    "kernel.slab", 512 * KIB, name),
			    900, 10 + i);
	}
}

static void add_cgroups(struct snapshot *snapshot)
{
	static const struct cgroup cgroups[] = {
		{ .path = "/",
		  .id = 1,
		  .usage = 14 * GIB,
		  .working_set = 11 * GIB,
		  .weighted = 8 * GIB },
		{ .path = "/db",
		  .id = 20,
		  .unit = "db.service",
		  .usage = 6 * GIB,
		  .limited = true,
		  .limit = 6 * GIB,
		  .working_set = 5900 * MIB,
		  .weighted = 3840 * MIB },
		{ .path = "/dbx",
		  .id = 30,
		  .container = "0123456789abcdef",
		  .pod = "a-b",
		  .usage = 5 * GIB,
		  .limited = true,
		  .limit = 5 * GIB,
		  .working_set = 4 * GIB,
		  .weighted = 4098 * MIB },
		{ .path = "/db",
		  .id = INT64_C(1) << 60,
		  .dead = true,
		  .usage = 300 * MIB,
		  .working_set = UNKNOWN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cgroups); i++) {
		struct cgroup *added = ARRAY_PUSH(&snapshot->cgroups);

		assert_non_null(added);
		*added = cgroups[i];
		added->limit = added->limited ? added->limit : UNKNOWN;
		added->anon = added->weighted;
		added->file = added->usage - added->weighted;
		added->kernel = added->high = added->swap_limit = added->interval_peak = UNKNOWN;
		added->reclaimable = added->unreclaimable_peak = UNKNOWN;
		added->effective_limit = added->limit;
		added->peak_ever = added->usage;
	}
}

static void add_file(struct snapshot *snapshot, struct cached_file file, int64_t pid)
{
	struct cached_file *added = ARRAY_PUSH(&snapshot->files);

	assert_non_null(added);
	*added = file;
	added->path = names_add(&snapshot->names, file.path);
	if (pid)
		assert_int_equal(references_add(&added->references, pid, "descriptor", 5), 0);
}

void sample_add_holdings(struct sample *sample)
{
	struct snapshot *snapshot = sample->snapshot;
	struct holding *shared;

	snapshot->sheet.lines[LINE_CACHE_FILE] -= 2368 * MIB;
	snapshot->sheet.lines[LINE_CACHE_SHMEM] = 2112 * MIB;
	snapshot->sheet.lines[LINE_KERNEL_PIPES] = 256 * MIB;
	shared = sample_hold(sample,
			     HOLDING("tmpfs:1", "tmpfs", "cache.shmem", 2 * GIB, "/dev/shm/x",
				     .cgroup = "/db", .cgroup_id = 20, .deleted = true),
			     812, 5);
	assert_int_equal(references_add(&shared->references, 813, "mapping", UNKNOWN), 0);
	sample_hold(sample,
		    HOLDING("memfd:2", "memfd", "cache.shmem", 64 * MIB,
			    names_add(&snapshot->names, ODD_NAME), .cgroup = "/init.scope",
			    .deleted = true),
		    900, 3);
	sample_hold(sample,
		    HOLDING("file:3", "file", "cache.file", 300 * MIB, "/var/log/old",
			    .cgroup = "/db", .cgroup_id = INT64_C(1) << 60),
		    0, 0);
	sample_hold(sample, HOLDING("slab:dentry", "slab", "kernel.slab", 200 * MIB, "dentry"), 0,
		    0);
	sample_hold(sample,
		    HOLDING("new:1", "new", "kernel.vmalloc", 20 * MIB, "of a new kind",
			    .estimated = true),
		    0, 0);
	add_pipes(sample);
	add_cgroups(snapshot);
	add_file(snapshot,
		 (struct cached_file){ .path = "/dev/shm/x",
				       .kind = "tmpfs",
				       .device = "0:25",
				       .inode = -2,
				       .size = 3 * GIB,
				       .cached = 2 * GIB,
				       .dirty = 2 * GIB,
				       .cgroup = "/db",
				       .deleted = true },
		 812);
	add_file(snapshot,
		 (struct cached_file){ .path = ODD_NAME,
				       .kind = "file",
				       .device = "8:1",
				       .inode = 12,
				       .size = GIB,
				       .cached = 300 * MIB,
				       .mapped = MIB,
				       .dirty = UNKNOWN,
				       .estimated = true },
		 0);
}

const struct view *sample_view(struct sample *sample, struct query query)
{
	view_free(&sample->view);
	assert_int_equal(view_new(sample->snapshot, &query, &sample->view), 0);
	return sample->view;
}
