// SPDX-License-Identifier: MIT
/* Finding our memory cgroup, and the room under its limits. */
#include "kernel/fake_root.h"

#include "kernel/cgroup/headroom.h"

#define V2 "30 24 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,memory_recursiveprot\n"
#define V1 "33 24 0:29 / /v1 rw shared:9 master:2 - cgroup cgroup rw,cpu,memory\n"
#define V1_OUTSIDE "33 24 0:29 /.. /v1 rw - cgroup cgroup rw,cpu,memory\n"
#define V1_OTHER "32 24 0:28 / /named rw - cgroup memory rw,name=memory\n"
#define SUBTREE "31 24 0:26 /pod /my\\040cg rw - cgroup2 cgroup2 rw\n"

static int64_t headroom_in(const char *root, const char *mounts, const char *membership)
{
	fake_file(root, mounts, "proc/self/mountinfo");
	fake_file(root, membership, "proc/self/cgroup");
	return headroom_bytes(root);
}

static void limit(const char *root, const char *directory, const char *max, const char *current)
{
	fake_file(root, max, "%s/memory.max", directory);
	fake_file(root, current, "%s/memory.current", directory);
}

static void test_the_tightest_ancestor_decides(void **state)
{
	limit(*state, "cg/a/b:c", "max\n", "10\n");
	assert_int_equal(headroom_in(*state, V2, "0::/a/b:c\n"), INT64_MAX);
	limit(*state, "cg/a/b:c", "9000\n", "10\n");
	assert_int_equal(headroom_bytes(*state), 8990);
	limit(*state, "cg/a", "5000\n", "4000\n");
	fake_file(*state, "active_file 7\ninactive_file 300\n", "cg/a/memory.stat");
	assert_int_equal(headroom_bytes(*state), 1300);
	limit(*state, "cg", "100\n", "200\n");
	assert_int_equal(headroom_bytes(*state), 0);
	assert_int_equal(headroom_in(*state, V2, "0::/\n"), 0);
}

static void test_v1_has_the_controller_on_a_hybrid_machine(void **state)
{
	const char *const mounts[] = { V1, V2 V1_OTHER V1, V1 V1_OTHER V2 };

	limit(*state, "cg/b", "1\n", "0\n");
	fake_file(*state, "9223372036854771712\n", "v1/memory.limit_in_bytes");
	fake_file(*state, "5\n", "v1/memory.usage_in_bytes");
	fake_file(*state, "800\n", "v1/a/memory.limit_in_bytes");
	fake_file(*state, "500\n", "v1/a/memory.usage_in_bytes");
	fake_file(*state, "inactive_file 1\ntotal_inactive_file 20\n", "v1/a/memory.stat");
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(headroom_in(*state, mounts[i],
					     "4:cpu,memory:/a\n1:name=memory:/c\n0::/b\n"),
				 320);
	assert_int_equal(headroom_in(*state, V1, "4:cpu,memory:/\n"), INT64_MAX);
	assert_int_equal(headroom_in(*state, V2 V1_OUTSIDE, "4:cpu,memory:/\n0::/b\n"), INT64_MAX);
}

static void test_a_mounted_subtree(void **state)
{
	limit(*state, "my cg/app", "700\n", "0\n");
	limit(*state, "my cg2", "1\n", "0\n");
	limit(*state, "cg/pod/app", "600\n", "0\n");
	assert_int_equal(headroom_in(*state, SUBTREE, "0::/pod/app\n"), 700);
	assert_int_equal(headroom_in(*state, SUBTREE, "0::/pod2\n"), INT64_MAX);
	assert_int_equal(headroom_in(*state, SUBTREE, "0::/p\n"), INT64_MAX);
	assert_int_equal(headroom_in(*state, SUBTREE V2, "0::/pod/app\n"), 600);
	assert_int_equal(headroom_in(*state, V2 SUBTREE, "0::/pod/app\n"), 600);
}

static void test_missing_and_cut_files_set_no_limit(void **state)
{
	assert_int_equal(headroom_bytes(*state), INT64_MAX);
	limit(*state, "cg", "100\n", "0\n");
	assert_int_equal(headroom_in(*state, "30 24 0:26 / /cg rw - cgro", "0::/\n"), INT64_MAX);
	assert_int_equal(headroom_in(*state, V2, "0:"), INT64_MAX);
	limit(*state, "cg", "", "0\n");
	assert_int_equal(headroom_in(*state, V2, "0::/\n"), INT64_MAX);
}

static void test_impossible_figures_are_left_out(void **state)
{
	limit(*state, "cg", "100\n", "-9223372036854775807\n");
	assert_int_equal(headroom_in(*state, V2, "0::/\n"), INT64_MAX);
	limit(*state, "cg", "100\n", "30\n");
	fake_file(*state, "inactive_file 9223372036854775807\n", "cg/memory.stat");
	assert_int_equal(headroom_in(*state, V2, "0::/\n"), 70);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FAKE_ROOT(test_the_tightest_ancestor_decides),
		IN_FAKE_ROOT(test_v1_has_the_controller_on_a_hybrid_machine),
		IN_FAKE_ROOT(test_a_mounted_subtree),
		IN_FAKE_ROOT(test_missing_and_cut_files_set_no_limit),
		IN_FAKE_ROOT(test_impossible_figures_are_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
