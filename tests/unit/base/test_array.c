// SPDX-License-Identifier: MIT
/* Growable arrays. */
#include "base/array.h"

#include "testing.h"

static int compare_ints(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

static void test_items_start_zeroed_and_survive_growth(UNUSED void **state)
{
	ARRAY(int) numbers = { 0 };
	int expected = 1;

	for (int i = 1000; i > 0; i--) {
		int *slot = ARRAY_PUSH(&numbers);

		assert_int_equal(*slot, 0);
		*slot = i;
	}
	ARRAY_SORT(&numbers, compare_ints);
	ARRAY_FOR_EACH(number, &numbers)
		assert_int_equal(*number, expected++);
	assert_int_equal(expected, 1001);
	ARRAY_FREE(&numbers);
	assert_int_equal(numbers.count, 0);
}

static void test_an_empty_array_sorts_and_has_no_items(UNUSED void **state)
{
	ARRAY(int) numbers = { 0 };

	ARRAY_SORT(&numbers, compare_ints);
	ARRAY_FOR_EACH(number, &numbers)
		fail();
	assert_null(numbers.items);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_items_start_zeroed_and_survive_growth),
		cmocka_unit_test(test_an_empty_array_sorts_and_has_no_items),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
