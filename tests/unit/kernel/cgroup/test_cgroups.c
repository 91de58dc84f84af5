// SPDX-License-Identifier: MIT
/* Made-up v1 and v2 trees, read once and read again while they change. */
#include "kernel/fake_root.h"

#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/cgroup/cgroup_files.h"
#include "kernel/cgroup/cgroup_reader.h"
#include "kernel/cgroup/cgroups.h"
#include "kernel/trace/tracer.h"

#define NO_LIMIT_V1 "9223372036854771712\n"
#define PRESSURE "some avg10=1.25 avg60=9.00 avg300=9.00 total=9\nfull avg10=0.50\n"

static void add_v2(const char *root, const char *path, const char *usage)
{
	fake_file(root,
		  "anon 100\nfile 200\nkernel_stack 9\nkernel 30\nsock 4\nshmem 50\n"
		  "file_mapped 9\ninactive_anon 9\ninactive_file 120\n",
		  "/cg%s/memory.stat", path);
	fake_file(root, PRESSURE, "/cg%s/memory.pressure", path);
	if (!usage)
		return;
	fake_file(root, usage, "/cg%s/memory.current", path);
	fake_file(root, "max\n", "/cg%s/memory.max", path);
	fake_file(root, "7\n", "/cg%s/memory.swap.current", path);
	fake_file(root, "oom 9\noom_kill 2\noom_group_kill 9\n", "/cg%s/memory.events", path);
}

static void make_v2(const char *root)
{
	fake_file(root, "30 1 0:26 / /cg rw - cgroup2 cgroup2 rw\n", "/proc/self/mountinfo");
	fake_file(root, "oom_kill 5\n", "/proc/vmstat");
	fake_file(root, "SwapTotal: 10 kB\nSwapFree: 8 kB\n", "/proc/meminfo");
	add_v2(root, "", NULL);
	add_v2(root, "/a", "1000\n");
	add_v2(root, "/a/web.service", "100\n");
	add_v2(root, "/ab", "300\n");
	fake_file(root, "4096\n", "/cg/a/memory.max");
	fake_file(root, "", "/cg/a/web.service/uncontrolled/cgroup.procs");
}

static void add_v1(const char *root, const char *path, const char *limit)
{
	fake_file(root,
		  "cache 9\nrss 9\ntotal_cache 200\ntotal_rss 100\ntotal_rss_huge 9\n"
		  "total_shmem 50\ntotal_inactive_file 120\n",
		  "/cg/memory%s/memory.stat", path);
	fake_file(root, "330\n", "/cg/memory%s/memory.usage_in_bytes", path);
	fake_file(root, limit, "/cg/memory%s/memory.limit_in_bytes", path);
	fake_file(root, "30\n", "/cg/memory%s/memory.kmem.usage_in_bytes", path);
	fake_file(root, "0\n", "/cg/memory%s/memory.kmem.tcp.usage_in_bytes", path);
	fake_file(root, "oom_kill_disable 9\noom_kill 1\n", "/cg/memory%s/memory.oom_control",
		  path);
}

static struct snapshot *describe(const char *root)
{
	struct snapshot *snapshot = snapshot_new();

	assert_int_equal(cgroups_describe_from(root, snapshot, NULL), 0);
	return snapshot;
}

static void test_v2_gives_every_figure(void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	const struct cgroup *rows;

	make_v2(*state);
	snapshot = describe(*state);
	rows = snapshot->cgroups.items;
	assert_int_equal(snapshot->cgroups.count, 4);
	assert_string_equal(rows[0].path, "/");
	assert_int_equal(rows[0].usage,
			 1000 + 300); /* its children's, which exceed its statistics */
	assert_int_equal(rows[0].swap, 2 * KIB);
	assert_int_equal(rows[0].oom_kills, 5);

	assert_string_equal(rows[1].path, "/a");
	assert_true(rows[1].usage == 1000 && rows[1].anon == 100 && rows[1].file == 200);
	assert_true(rows[1].kernel == 30 && rows[1].sock == 4 && rows[1].shmem == 50);
	assert_true(rows[1].swap == 7 && rows[1].oom_kills == 2 && rows[1].pressure == 1.25);
	assert_true(rows[1].limited && rows[1].limit == 4096 && rows[1].working_set == 880);

	assert_string_equal(rows[2].unit, "web.service");
	assert_true(!rows[2].limited && rows[2].limit == UNKNOWN);
	assert_int_equal(rows[2].working_set, 0);
	assert_int_equal(snapshot->blind_spots.count, 0);
}

static void test_hybrid_takes_memory_from_v1_and_pressure_from_v2(void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	const struct cgroup *rows;

	fake_file(*state,
		  "30 1 0:26 / /cg/unified rw - cgroup2 cgroup2 rw\n"
		  "31 1 0:27 / /cg/memory rw - cgroup cgroup rw,memory\n",
		  "/proc/self/mountinfo");
	add_v1(*state, "", NO_LIMIT_V1);
	add_v1(*state, "/a", "8192\n");
	add_v1(*state, "/a/b", NO_LIMIT_V1);
	fake_file(*state, PRESSURE, "/cg/unified/a/memory.pressure");
	snapshot = describe(*state);
	rows = snapshot->cgroups.items;
	assert_int_equal(snapshot->cgroups.count, 3);
	assert_true(rows[1].usage == 330 && rows[1].anon == 100 && rows[1].file == 200);
	assert_true(rows[1].kernel == 30 && rows[1].shmem == 50 && rows[1].working_set == 210);
	assert_true(rows[1].sock == UNKNOWN && rows[1].swap == UNKNOWN);
	assert_true(rows[1].limit == 8192 && !rows[2].limited && rows[2].limit == UNKNOWN);
	assert_true(rows[1].pressure == 1.25 && isnan(rows[2].pressure));
	assert_true(rows[0].oom_kills == 3 && rows[1].oom_kills == 2 && rows[2].oom_kills == 1);
}

static void test_the_roots_usage_includes_kernel_memory(void **state)
{
	AUTO(snapshot_free) struct snapshot *v1 = NULL, *v2 = NULL;

	fake_file(*state, "31 1 0:27 / /cg/memory rw - cgroup cgroup rw,memory\n",
		  "/proc/self/mountinfo");
	add_v1(*state, "", NO_LIMIT_V1);
	fake_file(*state, "\n", "/cg/memory/release_agent");
	v1 = describe(*state);
	assert_int_equal(v1->cgroups.items[0].usage, 330 + 30);

	fake_file(*state, "30 1 0:26 / /cg/v2 rw - cgroup2 cgroup2 rw\n", "/proc/self/mountinfo");
	add_v2(*state, "/v2", NULL);
	fake_file(*state, "memory\n", "/cg/v2/cgroup.controllers");
	v2 = describe(*state);
	assert_int_equal(v2->cgroups.items[0].usage, 100 + 200 + 30 + 4);
}

static void test_an_ancestor_has_at_least_what_its_children_have(void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	const struct cgroup *rows;

	make_v2(*state);
	fake_file(*state, "anon 700\nfile 200\nshmem 50\n", "/cg/a/web.service/memory.stat");
	snapshot = describe(*state);
	rows = snapshot->cgroups.items;
	assert_int_equal(rows[1].anon, 700);
	assert_int_equal(rows[0].anon, 700 + 100);
	assert_int_equal(rows[0].file, 200 + 200);
}

static void test_weighted_is_summed_over_live_ancestors(void **state)
{
	static const struct process processes[] = {
		{ .cgroup = "/a/web.service/uncontrolled", .usage.weighted = 1 },
		{ .cgroup = "/a", .usage.weighted = 10 },
		{ .cgroup = "/ab", .usage.weighted = 100 },
		{ .cgroup = "/", .usage.weighted = 1000 },
		{ .cgroup = "/../outside", .usage.weighted = 10000 },
	};
	static const int64_t expected[] = { 1111, 11, 0, 1, 100 };
	AUTO(snapshot_free) struct snapshot *snapshot = snapshot_new();

	make_v2(*state);
	*ARRAY_PUSH(&snapshot->cgroups) = (struct cgroup){ .path = "/a", .dead = true };
	for (size_t i = 0; i < ARRAY_SIZE(processes); i++)
		*ARRAY_PUSH(&snapshot->processes) = processes[i];
	assert_int_equal(cgroups_describe_from(*state, snapshot, NULL), 0);
	assert_int_equal(snapshot->cgroups.count, ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_int_equal(snapshot->cgroups.items[i].weighted, expected[i]);
}

static void test_no_controller_is_a_blind_spot(void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = describe(*state);

	assert_int_equal(snapshot->cgroups.count, 0);
	assert_contains(snapshot->blind_spots.items[0], "No memory controller");
}

static struct cgroup_reader *open_reader(const char *root, const char *subtree, size_t descriptors)
{
	struct cgroup_reader *reader;

	assert_int_equal(
		cgroup_reader_open(&(struct cgroup_reader_config){ .root = root,
								   .subtree = subtree,
								   .descriptors = descriptors },
				   &reader),
		0);
	assert_int_equal(cgroup_reader_update(reader), 0);
	return reader;
}

static const struct cgroup *row_of(const struct cgroup_reader *reader, const char *path)
{
	for (const struct cgroup_node *node = cgroup_reader_first(reader); node; node = node->next)
		if (strcmp(node->row.path, path) == 0)
			return &node->row;
	return NULL;
}

static void move(const char *root, const char *from, const char *to)
{
	char old[PATH_MAX], new[PATH_MAX];

	(void)snprintf(old, sizeof(old), "%s%s", root, from);
	(void)snprintf(new, sizeof(new), "%s%s", root, to);
	assert_int_equal(rename(old, new), 0);
}

static size_t open_descriptors(void)
{
	AUTO(directory_close) DIR *listing = opendir("/proc/self/fd");
	size_t count = 0;

	while (listing && readdir(listing))
		count++;
	return count;
}

static void test_updates_follow_changes_within_the_descriptors_allowed(void **state)
{
	const size_t allowed = CGROUP_FILES_MAX + 2, directories = 2, before = open_descriptors();
	struct cgroup_reader *reader;
	int64_t id;

	make_v2(*state);
	reader = open_reader(*state, NULL, allowed);
	assert_int_equal(open_descriptors(), before + directories + allowed);
	id = row_of(reader, "/a/web.service")->id;

	fake_file(*state, "2000\n", "/cg/a/memory.current");
	move(*state, "/cg/a", "/cg/renamed");
	move(*state, "/cg/ab", "/removed");
	add_v2(*state, "/renamed/web.service/new", "5\n");
	assert_int_equal(cgroup_reader_update(reader), 0);
	assert_int_equal(row_of(reader, "/renamed")->usage, 2000);
	assert_int_equal(row_of(reader, "/renamed/web.service")->id, id);
	assert_int_equal(row_of(reader, "/renamed/web.service/new")->usage, 5);
	assert_true(!row_of(reader, "/a") && !row_of(reader, "/ab"));
	assert_int_equal(cgroup_reader_unread(reader), 0);
	cgroup_reader_close(&reader);
	assert_int_equal(open_descriptors(), before);
}

static void test_subtree_is_read_alone(void **state)
{
	AUTO(cgroup_reader_close) struct cgroup_reader *reader = NULL;
	struct cgroup_reader_config config = { .root = *state, .subtree = "/none" };

	make_v2(*state);
	assert_int_equal(cgroup_reader_open(&config, &reader), -ENOENT);
	config.subtree = "/a/../ab";
	assert_int_equal(cgroup_reader_open(&config, &reader), -ENOENT);
	reader = open_reader(*state, "a//", 0);
	assert_int_equal(row_of(reader, "/a")->oom_kills, 2);
	assert_true(row_of(reader, "/a/web.service") && !row_of(reader, "/ab"));
}

static void test_traced_figures_pass_to_ancestors_and_heirs(void **state)
{
	AUTO(cgroup_reader_close) struct cgroup_reader *reader = NULL;
	const struct trace_summary summary = { .events = { .faults = 11, .mmap = UNKNOWN } };
	struct traced_cgroup rows[] = {
		{ .traced = { .faults = 1, .mmaps = UNKNOWN } },
		{ .id = UINT64_MAX, .traced = { .faults = 10, .mmaps = UNKNOWN } },
	};
	const struct traced_cgroups traced = { .rows.any = { rows, ARRAY_SIZE(rows), 0 } };

	make_v2(*state);
	reader = open_reader(*state, NULL, 0);
	rows[0].id = row_of(reader, "/a/web.service")->id;
	rows[1].removed_from = row_of(reader, "/a")->id;
	cgroup_reader_add_traced(reader, &summary, &traced);
	assert_int_equal(row_of(reader, "/a/web.service")->faults, 1);
	assert_int_equal(row_of(reader, "/a")->faults, 11);
	assert_int_equal(row_of(reader, "/")->faults, 11);
	assert_true(row_of(reader, "/ab")->faults == 0 && row_of(reader, "/ab")->mmaps == UNKNOWN);
}

static void test_impossible_figures_are_unknown(void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	const struct cgroup *rows;

	make_v2(*state);
	fake_file(*state, "anon 9223372036854775807\nfile 1\nkernel 1\nsock 1\n",
		  "/cg/memory.stat");
	fake_file(*state, "some avg10=1.9223372036854775807\n", "/cg/a/memory.pressure");
	fake_file(*state, "1152921504606846976\n", "/cg/a/memory.max");
	snapshot = describe(*state);
	rows = snapshot->cgroups.items;
	assert_true(rows[0].anon == UNKNOWN && rows[0].usage == UNKNOWN);
	assert_true(isnan(rows[1].pressure));
	assert_int_equal(rows[1].limit, INT64_C(1) << 60);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FAKE_ROOT(test_v2_gives_every_figure),
		IN_FAKE_ROOT(test_hybrid_takes_memory_from_v1_and_pressure_from_v2),
		IN_FAKE_ROOT(test_the_roots_usage_includes_kernel_memory),
		IN_FAKE_ROOT(test_an_ancestor_has_at_least_what_its_children_have),
		IN_FAKE_ROOT(test_weighted_is_summed_over_live_ancestors),
		IN_FAKE_ROOT(test_no_controller_is_a_blind_spot),
		IN_FAKE_ROOT(test_updates_follow_changes_within_the_descriptors_allowed),
		IN_FAKE_ROOT(test_subtree_is_read_alone),
		IN_FAKE_ROOT(test_traced_figures_pass_to_ancestors_and_heirs),
		IN_FAKE_ROOT(test_impossible_figures_are_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
