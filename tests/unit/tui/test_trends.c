// SPDX-License-Identifier: MIT
/* The history behind the sparklines: its bounds, and how samples become heights. */
#include "tui/trends.h"

#include "base/cleanup.h"
#include "base/value.h"
#include "testing.h"

static void add_round(struct trends *history, int64_t time_ns, const char *key, int64_t sample)
{
	assert_true(trends_begin(history, time_ns));
	assert_int_equal(trends_add(history, key, sample), 0);
	trends_end(history);
}

static void test_only_the_latest_samples_stay(UNUSED void **state)
{
	AUTO(trends_free) struct trends history = { 0 };

	for (int64_t i = 1; i <= 100; i++)
		add_round(&history, i, "a", i * i);
	assert_false(trends_begin(&history, 100));
	assert_int_equal(trends_find(&history, "a")->count, SERIES_SAMPLES);
	assert_int_equal(trends_find(&history, "a")->samples[0], 71 * 71);
	assert_int_equal(trends_growth(&history, "a"), 100 * 100 - 99 * 99);
}

static void test_what_is_gone_or_later_is_forgotten(UNUSED void **state)
{
	AUTO(trends_free) struct trends history = { 0 };

	add_round(&history, 1, "a", 5);
	add_round(&history, 2, "b", 5);
	assert_null(trends_find(&history, "a"));
	add_round(&history, 3, "b", 7);
	add_round(&history, 2, "b", 5);
	assert_int_equal(trends_growth(&history, "b"), UNKNOWN);
}

static void test_rows_are_bounded(UNUSED void **state)
{
	AUTO(trends_free) struct trends history = { 0 };
	char key[16];

	trends_begin(&history, 1);
	for (int i = 0; i <= TRENDS_MAX_ROWS; i++) {
		(void)snprintf(key, sizeof(key), "%d", i);
		assert_int_equal(trends_add(&history, key, i), 0);
	}
	assert_non_null(trends_find(&history, "0"));
	assert_null(trends_find(&history, key));
}

static void test_levels(UNUSED void **state)
{
	const struct series ramp = { 5, { 9000, 100, UNKNOWN, 500, 800 } };
	const struct series noise = { 2, { GIB, GIB + 4 * KIB } };

	assert_int_equal(series_level(&ramp, 4, 1, 7), 0);
	assert_int_equal(series_level(&ramp, 4, 2, 7), -1);
	assert_int_equal(series_level(&ramp, 4, 3, 7), 4);
	assert_int_equal(series_level(&ramp, 4, 4, 7), 7);
	assert_int_equal(series_level(&noise, 2, 1, 7), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_only_the_latest_samples_stay),
		cmocka_unit_test(test_what_is_gone_or_later_is_forgotten),
		cmocka_unit_test(test_rows_are_bounded),
		cmocka_unit_test(test_levels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
