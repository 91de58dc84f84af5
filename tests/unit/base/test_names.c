// SPDX-License-Identifier: MIT
/* The string pool. */
#include "base/names.h"

#include <string.h>

#include "base/cleanup.h"
#include "testing.h"

static void test_equal_names_are_stored_once(UNUSED void **state)
{
	AUTO(names_free) struct names names = { 0 };
	const char *first = names_add(&names, "pid 7");
	const size_t bytes = names.bytes;

	assert_ptr_equal(names_format(&names, "pid %d", 7), first);
	assert_int_equal(names.bytes, bytes);
	assert_ptr_not_equal(names_add(&names, "pid 8"), first);
	assert_true(names.bytes > bytes);
	assert_null(names_add(&names, NULL));
}

static void test_names_are_valid_and_bounded(UNUSED void **state)
{
	AUTO(names_free) struct names names = { 0 };
	char huge[2 * NAME_MAX_BYTES] = "";

	memset(huge, 'x', sizeof(huge) - 1);
	assert_int_equal(strlen(names_add(&names, huge)), NAME_MAX_BYTES - 1);
	assert_string_equal(names_add(&names, "a\xff"), "a\\xff");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_equal_names_are_stored_once),
		cmocka_unit_test(test_names_are_valid_and_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
