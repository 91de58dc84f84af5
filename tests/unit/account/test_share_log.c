// SPDX-License-Identifier: MIT
/* The share log gives back what it was given, or says that it could not keep it. */
#include "testing.h"

#include "account/walk/share_log.h"
#include "base/cleanup.h"

#define PAGES 50000

struct replay {
	struct share_run pages[PAGES];
	size_t count;
};

static void check_run(void *context, const struct share_run *run)
{
	struct replay *replay = context;

	for (uint64_t i = 0; i < run->pages; i++, replay->count++) {
		assert_true(replay->count < PAGES);
		assert_int_equal(run->account, replay->pages[replay->count].account);
		assert_int_equal(run->pfn + i, replay->pages[replay->count].pfn);
	}
}

/* Logs seeded runs, with steps of every size in both directions, and counts what comes back. */
static size_t round_trip(struct share_log *log)
{
	AUTO(memory_free) struct replay *replay = calloc(1, sizeof(*replay));
	unsigned short seed[3] = { 1, 2, 3 };
	struct share_run page = { 0 };

	assert_non_null(replay);
	for (size_t i = 0; i < PAGES; i++, page.pfn++) {
		replay->pages[i] = page;
		share_log_add(log, page.account, page.pfn);
		if (nrand48(seed) % 4 == 0)
			page.account = (uint32_t)jrand48(seed) >> i % 32;
		if (nrand48(seed) % 2 == 0)
			page.pfn = (uint64_t)nrand48(seed) << 9 >> i % 41;
	}
	replay->count = 0;
	if (!log->overflowed)
		share_log_replay(log, check_run, replay);
	return replay->count;
}

static void test_runs_come_back_in_order(UNUSED void **state)
{
	AUTO(share_log_free) struct share_log log = { .limit_bytes = MIB };

	assert_int_equal(round_trip(&log), PAGES);
}

static void test_the_limit_holds(UNUSED void **state)
{
	static const size_t limits[] = { 0, 29, 30, 1000, 70000 };

	for (size_t i = 0; i < sizeof(limits) / sizeof(limits[0]); i++) {
		AUTO(share_log_free) struct share_log log = { .limit_bytes = limits[i] };

		round_trip(&log);
		assert_true(log.overflowed);
		assert_true(log.capacity <= limits[i]);
	}
}

static void test_adjacent_pages_make_one_record(UNUSED void **state)
{
	AUTO(share_log_free) struct share_log log = { .limit_bytes = 64 };

	for (uint64_t i = 0; i < 2000; i++)
		share_log_add(&log, i / 1000, i);
	assert_false(log.overflowed);
	assert_in_range(log.used, 1, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_runs_come_back_in_order),
		cmocka_unit_test(test_the_limit_holds),
		cmocka_unit_test(test_adjacent_pages_make_one_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
