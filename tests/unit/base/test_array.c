// SPDX-License-Identifier: MIT
/* Growable arrays. */
#include "base/array.h"

#include <string.h>

#include "testing.h"

#define SCATTER 0x9e3779b97f4a7c15ULL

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

static void test_sorting_by_first_word_keeps_every_item_whole(UNUSED void **state)
{
	static const uint64_t masks[] = { 0, 1ULL << 63, 0xffffffff8, ~0ULL };

	for (size_t round = 0; round < 2 * ARRAY_SIZE(masks); round++) {
		const uint64_t count = round % 2 ? 5000 : 50, mask = masks[round / 2];
		ARRAY(uint64_t[2]) pairs = { 0 };
		uint64_t previous = 0, sum = 0;

		for (uint64_t i = 1; i <= count; i++)
			memcpy(ARRAY_PUSH(&pairs), (uint64_t[]){ i * SCATTER & mask, i },
			       sizeof(*pairs.items));
		ARRAY_SORT_BY_FIRST_WORD(&pairs);
		ARRAY_FOR_EACH(pair, &pairs) {
			assert_true((*pair)[0] >= previous);
			assert_int_equal((*pair)[0], (*pair)[1] * SCATTER & mask);
			previous = (*pair)[0];
			sum += (*pair)[1];
		}
		assert_int_equal(sum, count * (count + 1) / 2);
		assert_int_equal((*ARRAY_PUSH(&pairs))[1], 0);
		ARRAY_FREE(&pairs);
	}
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
		cmocka_unit_test(test_sorting_by_first_word_keeps_every_item_whole),
		cmocka_unit_test(test_an_empty_array_sorts_and_has_no_items),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
