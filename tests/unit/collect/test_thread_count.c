// SPDX-License-Identifier: MIT
/* The threads of a census follow the memory in use, the page tables and the nodes. */
#include "testing.h"

#include "base/cleanup.h"
#include "collect/thread_count.h"
#include "model/snapshot.h"

static size_t threads(int64_t used_gib, int64_t page_tables, int nodes)
{
	const struct counters counters = { .mem_total = 8192 * GIB,
					   .mem_free = (8192 - used_gib) * GIB,
					   .page_tables = page_tables };
	AUTO(geometry_free) struct geometry geometry = { 0 };

	for (int node = 0; node < nodes; node++)
		*ARRAY_PUSH(&geometry.ram) = (struct ram_range){ node, node + 1, node };
	return threads_for(&counters, &geometry);
}

static void test_little_work_stays_on_one(UNUSED void **state)
{
	assert_int_equal(threads(0, 0, 1), 1);
	assert_int_equal(threads(8, 20 * MIB, 4), 1);
	assert_int_equal(threads(8, UNKNOWN, 1), 1);
}

static void test_more_work_has_more(UNUSED void **state)
{
	assert_int_equal(threads(16, 0, 1), 2);
	assert_int_equal(threads(16, 0, 4), 4);
	assert_int_equal(threads(2, 600 * MIB, 1), 3);
	assert_int_equal(threads(4096, 8 * GIB, 8), 32);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_little_work_stays_on_one),
		cmocka_unit_test(test_more_work_has_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
