// SPDX-License-Identifier: MIT
/* When a limit binds, on the cases that only look like one. */
#include "analysis/limits.h"
#include "analysis/verdict.h"
#include "base/cleanup.h"
#include "model/cgroup_identity.h"
#include "testing.h"

static struct snapshot *machine(void)
{
	struct snapshot *snapshot = snapshot_new();

	snapshot->system = (struct system){ .mem_total = 16 * GIB, .available = 12 * GIB };
	snapshot->sheet.physical = 16 * GIB;
	return snapshot;
}

static enum verdict_level judge_cgroup(int64_t cache, double pressure, int64_t swap_total)
{
	AUTO(snapshot_free) struct snapshot *snapshot = machine();
	struct cgroup *cgroup = ARRAY_PUSH(&snapshot->cgroups);

	assert_non_null(cgroup);
	cgroup_forget_figures(cgroup);
	cgroup->path = "/db";
	cgroup->usage = cgroup->limit = GIB;
	cgroup->file = cache;
	cgroup->shmem = 0;
	cgroup->pressure = pressure;
	snapshot->system.swap_total = swap_total;
	assert_int_equal(limits_judge(snapshot), 0);
	return verdict_judge(snapshot).level;
}

static void test_a_full_cgroup_is_short_only_if_nothing_can_give_way(void **state UNUSED)
{
	assert_int_equal(judge_cgroup(0, 0, 0), VERDICT_SHORT);
	assert_int_equal(judge_cgroup(0, 0, GIB), VERDICT_TIGHT);
	assert_int_equal(judge_cgroup(GIB / 2, 0, 0), VERDICT_FINE);
	assert_int_equal(judge_cgroup(GIB / 2, NAN, 0), VERDICT_FINE);
	assert_int_equal(judge_cgroup(GIB / 2, 25, 0), VERDICT_SHORT);
}

static enum verdict_level judge_blocks(enum line line)
{
	AUTO(snapshot_free) struct snapshot *snapshot = machine();
	const struct limit blocks = { .kind = LIMIT_FRAGMENTATION,
				      .scope = SCOPE_MACHINE,
				      .used = 15 * GIB,
				      .limit = 16 * GIB };

	snapshot->sheet.lines[line] = 12 * GIB;
	assert_int_equal(snapshot_add_limit(snapshot, blocks) ?: limits_judge(snapshot), 0);
	return verdict_judge(snapshot).level;
}

static void test_a_large_slab_cache_is_no_fragmentation(void **state UNUSED)
{
	assert_int_equal(judge_blocks(LINE_FREE_BUDDY), VERDICT_TIGHT);
	assert_int_equal(judge_blocks(LINE_KERNEL_SLAB), VERDICT_FINE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_full_cgroup_is_short_only_if_nothing_can_give_way),
		cmocka_unit_test(test_a_large_slab_cache_is_no_fragmentation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
