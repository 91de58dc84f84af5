// SPDX-License-Identifier: MIT
/* Large kmalloc on kernels that give it no page type. */
#include "account/madeup.h"

#include "base/cleanup.h"

#define DRIFT_PAGES 40

/* How much of one compound huge block counts as slab, if the counter has `pages` beyond slabs. */
static int64_t pages_taken(int64_t pages)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(LINUX_6_12);
	int64_t slabs = bytes_of(1 << MADEUP_SLAB_ORDER);

	madeup_block(machine, USE_COMPOUND, HUGE_ORDER);
	machine->counters.zones.items[0].drift = DRIFT_PAGES;
	machine->counters.slab = slabs + bytes_of(pages);
	return (madeup_census(machine)->sheet.lines[LINE_KERNEL_SLAB] - slabs) / bytes_of(1);
}

static void test_a_block_is_taken_though_the_counter_lags(UNUSED void **state)
{
	assert_int_equal(pages_taken(HUGE_PAGES), HUGE_PAGES);
	assert_int_equal(pages_taken(HUGE_PAGES - DRIFT_PAGES), HUGE_PAGES);
	assert_int_equal(pages_taken(HUGE_PAGES - DRIFT_PAGES - 1), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_block_is_taken_though_the_counter_lags),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
