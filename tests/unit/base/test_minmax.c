// SPDX-License-Identifier: MIT
/* MIN() and MAX(). */
#include "base/minmax.h"

#include "testing.h"

/* Like a count in a running kernel, it is another at each read. */
static int read_growing(int *count)
{
	*count += 100;
	return *count;
}

static void test_a_bound_holds_for_a_value_that_changes(UNUSED void **state)
{
	int count = 0;

	assert_int_equal(MIN(read_growing(&count), 150), 100);
	assert_int_equal(MAX(150, read_growing(&count)), 200);
	assert_int_equal(MIN(MAX(read_growing(&count), 0), 350), 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_bound_holds_for_a_value_that_changes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
