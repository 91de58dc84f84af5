// SPDX-License-Identifier: MIT
/* Lists of references that differ only in their file descriptors are stored once. */
#include "testing.h"

#include "base/cleanup.h"
#include "model/references.h"

#define WORKERS 300

static struct references inherited(struct reference_pool *pool, int64_t fd)
{
	struct references references = { 0 };

	for (int64_t pid = WORKERS; pid; pid--)
		assert_int_equal(references_add(&references, pid, "descriptor", fd), 0);
	assert_int_equal(references_pool(pool, &references), 0);
	return references;
}

static void test_inherited_files_share_one_list(UNUSED void **state)
{
	AUTO(reference_pool_free) struct reference_pool pool = { 0 };
	const struct references first = inherited(&pool, 3);
	const size_t bytes = pool.bytes;

	for (int64_t fd = 4; fd < 100; fd++) {
		const struct references next = inherited(&pool, fd);

		assert_int_equal(next.list.count, WORKERS);
		assert_int_equal(references_at(&next, 0).pid, 1);
		assert_int_equal(references_at(&next, WORKERS - 1).fd, fd);
	}
	assert_int_equal(pool.bytes, bytes);
	assert_int_equal(references_at(&first, 0).fd, 3);
}

static void test_adding_to_a_shared_list_leaves_the_others(UNUSED void **state)
{
	AUTO(reference_pool_free) struct reference_pool pool = { 0 };
	const struct references kept = inherited(&pool, 3);
	AUTO(references_free) struct references grown = inherited(&pool, 9);

	assert_int_equal(references_add(&grown, WORKERS + 1, "mapping", UNKNOWN), 0);
	assert_int_equal(kept.list.count, WORKERS);
	assert_int_equal(references_at(&grown, 0).fd, 9);
	assert_true(references_at(&grown, WORKERS).fd == UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_inherited_files_share_one_list),
		cmocka_unit_test(test_adding_to_a_shared_list_leaves_the_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
