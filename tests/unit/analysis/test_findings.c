// SPDX-License-Identifier: MIT
/* Each finding, at its threshold on a machine of 16 GiB. */
#include "analysis/findings.h"

#include "sample.h"
#include "testing.h"

static size_t find(struct sample *sample)
{
	sample->snapshot->findings.count = 0;
	assert_int_equal(findings_add(sample->snapshot), 0);
	return sample->snapshot->findings.count;
}

static void assert_only(struct sample *sample, const char *id, const char *words)
{
	assert_int_equal(find(sample), 1);
	assert_string_equal(sample->snapshot->findings.items[0].id, id);
	assert_contains(sample->snapshot->findings.items[0].text, words);
}

static void test_each_rule_has_its_threshold(void **state)
{
	static const struct {
		const char *id, *kind, *line;
		bool deleted;
		int64_t mib; /* the first whole number that stands out */
	} cases[] = {
		{ "deleted_file", "file", "cache.file", true, 82 },
		{ "deleted_file", "tmpfs", "cache.shmem", true, 82 },
		{ "memfd", "memfd", "cache.shmem", true, 82 },
		{ "sysv_detached", "sysv", "cache.shmem", false, 82 },
		{ "shared_memory", "shmem", "cache.shmem", true, 82 },
		{ "tmpfs", "tmpfs", "cache.shmem", false, 164 },
		{ "tmpfs", "files", "cache.shmem", false, 164 },
		{ "unread_pipes", "pipe", "kernel.pipes", false, 82 },
		{ "unread_sockets", "socket", "kernel.slab", false, 82 },
		{ "pinned", "new", "kernel.pinned", false, 82 },
		{ "thp_tails", "thp_tail", "kernel.thp_waste", false, 82 },
		{ "hugetlb_idle", "hugetlb", "kernel.hugetlb_pool", false, 82 },
		{ "page_tables", "page_tables", "kernel.page_tables", false, 164 },
		{ "thread_stacks", "stacks", "kernel.stacks", false, 33 },
		{ "bpf_maps", "bpf_map", "kernel.bpf", false, 164 },
		{ "tmpfs_huge_pages", "tmpfs_padding", "cache.shmem", false, 82 },
		{ "tmpfs_files", "tmpfs_inodes", "kernel.slab", false, 82 },
		{ "zombies", "zombies", "kernel.slab", false, 8 },
		{ "mappings", "mappings", "kernel.slab", false, 8 },
		{ "open_files", "open_files", "kernel.slab", false, 164 },
		{ "watches", "watched_inodes", "kernel.slab", false, 17 },
		{ "unread_events", "watch_events", "kernel.slab", false, 82 },
		{ "kernel_objects", "file_locks", "kernel.slab", false, 82 },
		{ "mounts", "mounts", "kernel.slab", false, 8 },
		{ "namespaces", "namespaces", "kernel.slab", false, 8 },
		{ "unread_packets", "device_queue", "kernel.network", false, 82 },
	};
	struct holding *holding =
		sample_hold(*state, (struct holding){ .id = "a:1", .name = "a" }, 812, 3);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		holding->kind = cases[i].kind;
		holding->line = cases[i].line;
		holding->deleted = cases[i].deleted;
		holding->bytes = (cases[i].mib - 1) * MIB;
		assert_int_equal(find(*state), 0);
		holding->bytes += MIB;
		assert_only(*state, cases[i].id, "by postgres (812). ");
	}
}

static void test_only_names_of_missing_files_stand_out(void **state)
{
	struct snapshot *snapshot = ((struct sample *)*state)->snapshot;

	sample_hold(
		*state,
		(struct holding){ "slab:dentry", "slab", "kernel.slab", GIB, "dentry", .count = 0 },
		0, 0);
	snapshot->negative_dentries = (struct negative_dentries){ 900000, 163 * MIB, "/etc/pki" };
	assert_int_equal(find(*state), 0);
	snapshot->negative_dentries.bytes += MIB;
	assert_only(*state, "dentries",
		    "900000 names of files that do not exist, mostly in /etc/pki.");
}

static void test_plain_cache_never_stands_out(void **state)
{
	sample_hold(*state,
		    (struct holding){ .id = "file:1",
				      .kind = "file",
				      .line = "cache.file",
				      .bytes = 8 * GIB,
				      .name = "/a" },
		    812, 3);
	assert_int_equal(find(*state), 0);
}

static void test_small_holders_add_up(void **state)
{
	struct holding pipe = { .id = "pipe:1",
				.kind = "pipe",
				.line = "kernel.pipes",
				.bytes = 50 * MIB,
				.name = "pipe:[1]" };

	sample_hold(*state, pipe, 812, 3);
	pipe.id = "pipe:2";
	sample_hold(*state, pipe, 900, 3);
	assert_only(
		*state, "unread_pipes",
		"50.0 MiB is in pipe:[1], unread and held by postgres (812); with others like it, 100 MiB.");
}

static void test_threads_count_by_process(void **state)
{
	struct holding stacks = { .id = "stacks:1",
				  .kind = "stacks",
				  .line = "kernel.stacks",
				  .bytes = 30 * MIB,
				  .name = "stacks" };

	sample_hold(*state, stacks, 812, UNKNOWN);
	stacks.id = "stacks:2";
	sample_hold(*state, stacks, 900, UNKNOWN);
	assert_int_equal(find(*state), 0);
}

static void test_a_creator_is_no_holder(void **state)
{
	struct holding *segment = sample_hold(*state,
					      (struct holding){ .id = "sysv:1",
								.kind = "sysv",
								.line = "cache.shmem",
								.bytes = GIB,
								.name = "segment 7" },
					      0, 0);

	assert_only(*state, "sysv_detached", "segment 7, which no process maps.");
	assert_int_equal(references_add(&segment->references, 900, "creator", UNKNOWN), 0);
	assert_only(*state, "sysv_detached", "segment 7, detached and left by java (900).");

	segment->in_use = true;
	assert_int_equal(find(*state), 0);
}

static void test_a_name_that_all_share_is_told(void **state)
{
	static const char *const ids[] = { "m:1", "m:2", "m:3", "m:4", "m:5" };
	struct holding *last = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		last = sample_hold(*state,
				   (struct holding){ .id = ids[i],
						     .kind = "memfd",
						     .line = "cache.shmem",
						     .bytes = 20 * MIB,
						     .name = "memfd:cursor" },
				   812, 3);
	assert_only(*state, "memfd", "100 MiB is in 5 memfds named memfd:cursor, ");
	last->name = "memfd:font";
	assert_only(*state, "memfd", "100 MiB is in 5 memfds, ");
}

static void add_cgroup(struct sample *sample, struct cgroup cgroup)
{
	struct cgroup *added = ARRAY_PUSH(&sample->snapshot->cgroups);

	assert_non_null(added);
	*added = cgroup;
}

static void test_limits_go_by_working_set_and_fullest_first(void **state)
{
	static const int64_t needs[] = { 89, 91, 99, 90, 95, UNKNOWN };
	static const char *const paths[] = { "/a", "/b", "/c", "/d", "/e", "/f" };

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		add_cgroup(*state, (struct cgroup){ .path = paths[i],
						    .usage = 100 * MIB,
						    .limited = true,
						    .limit = 100 * MIB,
						    .working_set = value_scale(needs[i], MIB) });
	assert_only(
		*state, "cgroup_near_limit",
		"/c is near its limit: it needs 99% of 100 MiB; /e, 95% of 100 MiB; /b, 91% of 100 MiB; and 1 more.");
}

static void test_many_dead_cgroups_name_a_pin(void **state)
{
	sample_hold(*state,
		    (struct holding){ .id = "file:1",
				      .kind = "file",
				      .line = "cache.file",
				      .bytes = MIB,
				      .name = "/a",
				      .cgroup_id = 7 },
		    0, 0);
	for (int64_t id = 100; id > 0; id--) {
		assert_int_equal(find(*state), 0);
		add_cgroup(*state, (struct cgroup){ .path = "/job", .id = id, .dead = true });
	}
	assert_only(
		*state, "dead_cgroups",
		"100 removed cgroups cannot be freed: 1.0 MiB is still charged to them, as for /a.");
}

static void test_unaccounted_memory(void **state)
{
	struct sample *sample = *state;

	sample->snapshot->sheet.lines[LINE_UNACCOUNTED_UNTYPED] = 256 * MIB;
	assert_only(sample, "unaccounted", "256 MiB is in use and nothing names it");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_each_rule_has_its_threshold, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_plain_cache_never_stands_out, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_each_rule_has_its_threshold, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_only_names_of_missing_files_stand_out,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_small_holders_add_up, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_a_creator_is_no_holder, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_limits_go_by_working_set_and_fullest_first,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_many_dead_cgroups_name_a_pin, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_a_name_that_all_share_is_told, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_unaccounted_memory, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_threads_count_by_process, sample_setup,
						sample_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
