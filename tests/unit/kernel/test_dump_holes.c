// SPDX-License-Identifier: MIT
/* The holes of a filtered ELF dump. */
#include "kernel/dump/holes.h"

#include "base/hash.h"
#include "testing.h"

#define ADDRESSES 20000
#define LENGTH_MAX 12

/* With many, they overlap, touch and nest, and sorting moves the array. */
static void test_an_address_is_in_a_hole_if_any_that_was_added_covers_it(UNUSED void **state)
{
	for (uint64_t count = 0; count < 5000; count = 3 * count + 1) {
		bool covered[ADDRESSES + LENGTH_MAX] = { false };
		struct holes holes = { 0 };

		for (uint64_t i = 0; i < count; i++) {
			const uint64_t start = hash_mix(count + 2 * i) % ADDRESSES;
			const uint64_t end = start + hash_mix(count + 2 * i + 1) % LENGTH_MAX;

			assert_int_equal(holes_add(&holes, start, end), 0);
			for (uint64_t address = start; address < end; address++)
				covered[address] = true;
		}
		holes_merge(&holes);
		for (uint64_t address = 0; address < ARRAY_SIZE(covered); address++)
			assert_int_equal(holes_contain(&holes, address), covered[address]);
		ARRAY_FREE(&holes.list);
	}
}

static void test_a_segment_with_more_bytes_than_it_covers_has_no_hole(UNUSED void **state)
{
	struct holes holes = { 0 };

	assert_int_equal(holes_add(&holes, 8192, 4096), 0);
	assert_int_equal(holes.list.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_an_address_is_in_a_hole_if_any_that_was_added_covers_it),
		cmocka_unit_test(test_a_segment_with_more_bytes_than_it_covers_has_no_hole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
