// SPDX-License-Identifier: MIT
/* Cgroup subtrees. */
#include "model/filter.h"

#include "testing.h"

static bool lies_in(const char *path, const char *subtree)
{
	return filter_matches_cgroup(&(struct filter){ .cgroup = subtree }, path);
}

static void test_a_subtree_matches_whole_names(UNUSED void **state)
{
	assert_true(lies_in("/a/b", "/a/b"));
	assert_true(lies_in("/a/b/c", "a//b/"));
	assert_false(lies_in("/a/bc", "/a/b"));
	assert_false(lies_in("/a", "/a/b"));
	assert_false(lies_in("/x/a", "/a"));
}

static void test_an_unknown_path_lies_only_in_the_root(UNUSED void **state)
{
	assert_true(lies_in(NULL, NULL));
	assert_true(lies_in(NULL, "/"));
	assert_false(lies_in(NULL, "/a"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_subtree_matches_whole_names),
		cmocka_unit_test(test_an_unknown_path_lies_only_in_the_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
