// SPDX-License-Identifier: MIT
/* The CPU limits of our cgroup and of those above it. */
#include "kernel/fake_root.h"

#include "kernel/cgroup/cpu_allowance.h"

#define V2 "30 24 0:26 / /cg rw - cgroup2 cgroup2 rw\n"
#define V1 "33 24 0:29 / /v1 rw - cgroup cgroup rw,cpu,cpuacct\n"

static void test_the_tightest_ancestor_decides(void **state)
{
	assert_int_equal(cpu_quota(*state), INT64_MAX);
	fake_file(*state, V2, "proc/self/mountinfo");
	fake_file(*state, "0::/a/b\n", "proc/self/cgroup");
	fake_file(*state, "max 100000\n", "cg/a/b/cpu.max");
	assert_int_equal(cpu_quota(*state), INT64_MAX);
	fake_file(*state, "850000 100000\n", "cg/a/b/cpu.max");
	assert_int_equal(cpu_quota(*state), 8);
	fake_file(*state, "150000 50000\n", "cg/a/cpu.max");
	assert_int_equal(cpu_quota(*state), 3);
	fake_file(*state, "10000 100000\n", "cg/cpu.max");
	assert_int_equal(cpu_quota(*state), 1);
}

static void test_cgroup_v1(void **state)
{
	fake_file(*state, V2 V1, "proc/self/mountinfo");
	fake_file(*state, "3:cpu,cpuacct:/job\n0::/\n", "proc/self/cgroup");
	fake_file(*state, "100000\n", "v1/job/cpu.cfs_period_us");
	fake_file(*state, "-1\n", "v1/job/cpu.cfs_quota_us");
	assert_int_equal(cpu_quota(*state), INT64_MAX);
	fake_file(*state, "400000\n", "v1/job/cpu.cfs_quota_us");
	assert_int_equal(cpu_quota(*state), 4);
	fake_file(*state, "0\n", "v1/job/cpu.cfs_period_us");
	assert_int_equal(cpu_quota(*state), INT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FAKE_ROOT(test_the_tightest_ancestor_decides),
		IN_FAKE_ROOT(test_cgroup_v1),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
