// SPDX-License-Identifier: MIT
/* A table that is offered far more than it can hold. */
#include "testing.h"

#include "base/ration.h"

#define ROW_BYTES 100
#define LIMIT_BYTES ((int64_t)1000 * ROW_BYTES)

static int64_t offer(struct ration *ration, int64_t *used, int64_t count, int64_t size)
{
	const int64_t before = *used;

	while (count--)
		*used += ration_admits(ration, *used, size) ? ROW_BYTES : 0;
	return (*used - before) / ROW_BYTES;
}

static void test_large_items_find_room_after_a_flood_of_small_ones(UNUSED void **state)
{
	struct ration ration = ration_make(LIMIT_BYTES, 64 * GIB);
	int64_t used = 0, admitted = offer(&ration, &used, 100000, 4096);

	assert_in_range(admitted, 500, 600);
	assert_int_equal(ration.refused, 100000 - admitted);
	assert_int_equal(ration.refused_size, ration.refused * 4096);
	assert_int_equal(offer(&ration, &used, 100, MIB), 100);
	assert_int_equal(offer(&ration, &used, 10, GIB), 10);
	assert_int_equal(ration.largest_refused, 4096);
}

static void test_nothing_passes_the_limit(UNUSED void **state)
{
	struct ration ration = ration_make(LIMIT_BYTES, GIB);
	int64_t used = 0;

	assert_int_equal(offer(&ration, &used, 5000, GIB), 1000);
}

static void test_a_zeroed_ration_admits_everything(UNUSED void **state)
{
	assert_true(ration_admits(&(struct ration){ 0 }, INT64_MAX, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_large_items_find_room_after_a_flood_of_small_ones),
		cmocka_unit_test(test_nothing_passes_the_limit),
		cmocka_unit_test(test_a_zeroed_ration_admits_everything),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
