// SPDX-License-Identifier: MIT
/* The table of kinds against itself, and against the manual. */
#include "testing.h"

#include "base/cleanup.h"
#include "model/holding_kind.h"

static void test_each_kind_has_its_own_name_and_is_documented(UNUSED void **state)
{
	AUTO(stream_close) FILE *file = fopen("docs/holdings.md", "re");
	AUTO(memory_free) char *manual = NULL;
	size_t room = 0;

	assert_true(file && getdelim(&manual, &room, '\0', file) > 0);
	for (enum holding_kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++) {
		char copy[64];

		assert_non_null(kind_name(kind));
		(void)snprintf(copy, sizeof(copy), "%s", kind_name(kind));
		assert_int_equal(kind_by_name(copy), kind);
		(void)snprintf(copy, sizeof(copy), "`%s`", kind_name(kind));
		assert_contains(manual, copy);
	}
	assert_int_equal(kind_by_name("of a later version"), KIND_UNKNOWN);
	assert_int_equal(kind_by_name(NULL), KIND_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_kind_has_its_own_name_and_is_documented),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
