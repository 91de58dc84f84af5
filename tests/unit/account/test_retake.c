// SPDX-License-Identifier: MIT
/* When a census is taken again, and what the snapshot says of that. */
#include "account/retake.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "testing.h"

#define ATTEMPT_NS (2 * NS_PER_MS)

/* A letter for each attempt: hotplug, a split, a check that disagrees, both of those, or calm. */
static int follow_script(void *context, struct snapshot *snapshot, bool *split)
{
	const char event = *(*(const char **)context)++;
	struct check *check = ARRAY_PUSH(&snapshot->checks);

	assert_non_null(check);
	assert_int_not_equal(event, '\0');
	check->agrees = event != 'd' && event != 'b';
	snapshot->replugged = event == 'h';
	snapshot->census.waited_seconds = event == '.' ? 0.25 : 8;
	*split = event == 's' || event == 'b';
	clock_pause(ATTEMPT_NS);
	return 0;
}

static struct snapshot *take(const char *script, int attempts)
{
	struct snapshot *snapshot = NULL;

	assert_int_equal(retake_until_steady(follow_script, (void *)&script, attempts, &snapshot),
			 0);
	assert_string_equal(script, "");
	return snapshot;
}

static void test_a_split_or_a_disagreement_alone_is_no_reason(UNUSED void **state)
{
	static const char *const scripts[] = { ".", "s", "d" };

	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		AUTO(snapshot_free) struct snapshot *snapshot = take(scripts[i], 3);

		assert_int_equal(snapshot->census.attempts, 1);
		assert_null(snapshot->census.retaken_for);
		assert_true(snapshot->census.retaken_seconds == 0);
	}
}

static void test_the_last_reason_and_the_lost_time_are_noted(UNUSED void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = take("hb.", 3);

	assert_int_equal(snapshot->census.attempts, 3);
	assert_string_equal(snapshot->census.retaken_for, "huge_page_split");
	assert_true(snapshot->census.retaken_seconds >= 2.0 * ATTEMPT_NS / NS_PER_S);
	assert_true(snapshot->census.waited_seconds == 0.25);
	assert_int_equal(snapshot->blind_spots.count, 0);
}

static void test_hotplug_that_outlasts_the_attempts_is_a_blind_spot(UNUSED void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = take("hh", 2);

	assert_string_equal(snapshot->census.retaken_for, "hotplug");
	assert_int_equal(snapshot->blind_spots.count, 1);
	assert_contains(snapshot->blind_spots.items[0], "plugged or unplugged");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_split_or_a_disagreement_alone_is_no_reason),
		cmocka_unit_test(test_the_last_reason_and_the_lost_time_are_noted),
		cmocka_unit_test(test_hotplug_that_outlasts_the_attempts_is_a_blind_spot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
