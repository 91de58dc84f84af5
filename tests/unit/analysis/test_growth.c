// SPDX-License-Identifier: MIT
/* Shapes of growth, at every length that a history can have. */
#include "analysis/growth.h"

#include "analysis/history.h"
#include "testing.h"

static double steadiness(const int64_t *sizes, size_t count)
{
	const size_t onset = growth_onset(sizes, count);

	return growth_steadiness(sizes + onset, count - onset);
}

static void test_a_straight_line_is_wholly_steady(void **state UNUSED)
{
	int64_t sizes[HISTORY_MAX_SAMPLED];

	for (size_t i = 0; i < HISTORY_MAX_SAMPLED; i++)
		sizes[i] = GIB + (int64_t)i * MIB;
	for (size_t count = GROWTH_MIN_SAMPLES; count <= HISTORY_MAX_SAMPLED; count++) {
		assert_int_equal(growth_onset(sizes, count), 0);
		assert_true(steadiness(sizes, count) == 1);
	}
	assert_true(isnan(steadiness(sizes, GROWTH_MIN_SAMPLES - 1)));
}

static void test_a_jump_is_not_steady_wherever_it_falls(void **state UNUSED)
{
	int64_t sizes[HISTORY_MAX_SAMPLED];

	for (size_t count = GROWTH_MIN_SAMPLES; count <= HISTORY_MAX_SAMPLED; count++)
		for (size_t jump = 1; jump < count; jump++) {
			for (size_t i = 0; i < count; i++)
				sizes[i] = (i < jump ? 0 : GIB) + (int64_t)i * KIB;
			assert_true(steadiness(sizes, count) < GROWTH_STEADY);
		}
}

static void test_a_sawtooth_is_steady_only_if_its_floor_rises(void **state UNUSED)
{
	int64_t level[HISTORY_MAX_SAMPLED], rising[HISTORY_MAX_SAMPLED];

	for (int64_t period = 2; period <= HISTORY_MAX_SAMPLED / 2; period *= 2) {
		for (int64_t i = 0; i < HISTORY_MAX_SAMPLED; i++) {
			level[i] = GIB + i % period * 256 * MIB / period;
			rising[i] = level[i] + i * 16 * MIB;
		}
		assert_true(steadiness(level, HISTORY_MAX_SAMPLED) < GROWTH_STEADY);
		assert_true(steadiness(rising, HISTORY_MAX_SAMPLED) >= GROWTH_STEADY);
	}
}

static void test_a_leak_that_starts_late_is_measured_from_there(void **state UNUSED)
{
	int64_t sizes[HISTORY_MAX_SAMPLED];

	for (int64_t i = 0; i < HISTORY_MAX_SAMPLED; i++)
		sizes[i] = GIB + MAX(i - 56, 0) * MIB;
	assert_int_equal(growth_onset(sizes, HISTORY_MAX_SAMPLED), 56);
	assert_true(steadiness(sizes, HISTORY_MAX_SAMPLED) == 1);
}

static void test_a_short_flat_start_that_creeps_is_no_part_of_the_growth(void **state UNUSED)
{
	int64_t sizes[HISTORY_MAX_SAMPLED];

	for (size_t i = 0; i < HISTORY_MAX_SAMPLED; i++)
		sizes[i] = i < 6 ? 40 * MIB + (int64_t)i * 300 * KIB :
				   (102 + 380 * ((int64_t)i - 6)) * MIB;
	for (size_t count = 10; count <= HISTORY_MAX_SAMPLED; count++)
		assert_int_equal(growth_onset(sizes, count), 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_straight_line_is_wholly_steady),
		cmocka_unit_test(test_a_jump_is_not_steady_wherever_it_falls),
		cmocka_unit_test(test_a_sawtooth_is_steady_only_if_its_floor_rises),
		cmocka_unit_test(test_a_leak_that_starts_late_is_measured_from_there),
		cmocka_unit_test(test_a_short_flat_start_that_creeps_is_no_part_of_the_growth),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
