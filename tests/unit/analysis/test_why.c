// SPDX-License-Identifier: MIT
/* What the tree of `why` holds, and that it adds up however it is cut. */
#include "analysis/why.h"

#include "base/cleanup.h"
#include "sample.h"
#include "testing.h"

static void assert_adds_up(const struct why_node *node, size_t top)
{
	int64_t sum = 0;

	ARRAY_FOR_EACH(child, &node->children) {
		assert_true(child->bytes > 0);
		assert_adds_up(child, top);
		sum += child->bytes;
	}
	assert_int_equal(sum, node->children.count ? node->bytes : 0);
	assert_true(!top || node->children.count <= top + 1);
}

static int64_t tree_bytes(const struct sample *sample, struct why_query query)
{
	AUTO(why_free) struct why *why = NULL;

	assert_int_equal(why_new(sample->snapshot, &query, &why), 0);
	assert_adds_up(&why->root, query.top);
	return why->root.bytes;
}

static void test_a_tree_is_as_large_as_its_lines(void **state)
{
	struct sample *sample = *state;
	const struct sheet *sheet = &sample->snapshot->sheet;

	sample_add_holdings(sample);
	for (size_t cut = 0; cut < 6; cut++) {
		struct why_query query = { .top = cut / 2, .brief = cut % 2 };

		assert_int_equal(tree_bytes(sample, query), (16 * 1024 - 3068) * MIB);
		for (enum line line = 0; line < LINE_COUNT; line++) {
			query.subject = line_infos[line].name;
			assert_int_equal(tree_bytes(sample, query), sheet->lines[line]);
		}
		for (enum total total = 0; total < TOTAL_COUNT; total++) {
			query.subject = total_names[total];
			assert_int_equal(tree_bytes(sample, query), sheet_total(sheet, total));
		}
	}
}

static void test_filters_take_shares(void **state)
{
	struct sample *sample = *state;

	sample_add_holdings(sample);
	sample->snapshot->holdings.items[0].bytes += 1;
	assert_int_equal(tree_bytes(sample, (struct why_query){ .filter.pid = 813 }), GIB);
	assert_int_equal(tree_bytes(sample, (struct why_query){ .filter.pid = 812 }),
			 (1024 + 1024 + 384) * MIB + 1);
	assert_int_equal(tree_bytes(sample, (struct why_query){ .filter.cgroup = "/db/a" }), GIB);
	assert_int_equal(tree_bytes(sample, (struct why_query){ .filter.cgroup = "/init.scope" }),
			 64 * MIB);
	assert_int_equal(tree_bytes(sample, (struct why_query){ .filter.cgroup = "/none" }), 0);
}

static void test_unknown_mappings_leave_the_line_whole(void **state)
{
	struct sample *sample = *state;

	ARRAY_FOR_EACH(mapping, &snapshot_process(sample->snapshot, 812)->mappings)
		mapping->usage.weighted = UNKNOWN;
	assert_int_equal(tree_bytes(sample, (struct why_query){ .subject = "process" }), 8 * GIB);
}

static void test_only_whole_names_are_subjects(UNUSED void **state)
{
	assert_int_equal(why_lines("kernel.slab"), WHY_LINE(LINE_KERNEL_SLAB));
	assert_int_equal(why_lines("kernel."), 0);
	assert_int_equal(why_lines(""), 0);
	assert_true(why_needs_mappings(why_lines(NULL)));
	assert_false(why_needs_mappings(why_lines("cache")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_a_tree_is_as_large_as_its_lines, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_filters_take_shares, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_unknown_mappings_leave_the_line_whole,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_only_whole_names_are_subjects, sample_setup,
						sample_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
