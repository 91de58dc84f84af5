// SPDX-License-Identifier: MIT
/* Each threshold of the verdict, from both sides. */
#include "analysis/verdict.h"

#include "testing.h"

static enum verdict_level judge(int64_t total, int64_t available, double pressure, int64_t swapped)
{
	const struct snapshot snapshot = {
		.system = { .mem_total = total,
			    .available = available,
			    .pressure = pressure,
			    .swap_total = 1000,
			    .swap_used = swapped,
			    .oom_kills = 5 },
	};

	return verdict_judge(&snapshot).level;
}

static void test_available_memory(UNUSED void **state)
{
	assert_int_equal(judge(1000, 100, 0, 0), VERDICT_FINE);
	assert_int_equal(judge(1000, 99, 0, 0), VERDICT_TIGHT);
	assert_int_equal(judge(1000, 50, 0, 0), VERDICT_TIGHT);
	assert_int_equal(judge(1000, 49, 0, 0), VERDICT_SHORT);
	assert_int_equal(judge(1024 * GIB, 8 * GIB, 0, 0), VERDICT_FINE);
	assert_int_equal(judge(1024 * GIB, 4 * GIB, 0, 0), VERDICT_TIGHT);
	assert_int_equal(judge(1024 * GIB, 4 * GIB - 1, 0, 0), VERDICT_SHORT);
}

static void test_pressure(UNUSED void **state)
{
	assert_int_equal(judge(1000, 500, 0.99, 0), VERDICT_FINE);
	assert_int_equal(judge(1000, 500, 1, 0), VERDICT_TIGHT);
	assert_int_equal(judge(1000, 500, 9.99, 0), VERDICT_TIGHT);
	assert_int_equal(judge(1000, 500, 10, 0), VERDICT_SHORT);
}

static void test_full_swap_counts_only_when_memory_is_tight(UNUSED void **state)
{
	assert_int_equal(judge(1000, 500, 0, 1000), VERDICT_FINE);
	assert_int_equal(judge(1000, 99, 0, 899), VERDICT_TIGHT);
	assert_int_equal(judge(1000, 99, 0, 900), VERDICT_SHORT);
}

static void test_unknown_figures_are_neither_trouble_nor_comfort(UNUSED void **state)
{
	assert_int_equal(judge(1000, 500, UNKNOWN_PERCENT, UNKNOWN), VERDICT_FINE);
	assert_int_equal(judge(1000, UNKNOWN, 0, 0), VERDICT_UNKNOWN);
	assert_int_equal(judge(UNKNOWN, UNKNOWN, 50, 0), VERDICT_SHORT);
}

static void test_one_exhausted_node_is_enough(UNUSED void **state)
{
	struct node nodes[2] = { [1].exhausted = true };
	const struct snapshot snapshot = {
		.system = { .mem_total = 1000, .available = 500 },
		.nodes.any = { .items = nodes, .count = 2 },
	};

	assert_int_equal(verdict_judge(&snapshot).level, VERDICT_SHORT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_available_memory),
		cmocka_unit_test(test_pressure),
		cmocka_unit_test(test_full_swap_counts_only_when_memory_is_tight),
		cmocka_unit_test(test_unknown_figures_are_neither_trouble_nor_comfort),
		cmocka_unit_test(test_one_exhausted_node_is_enough),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
