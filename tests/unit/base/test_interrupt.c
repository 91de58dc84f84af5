// SPDX-License-Identifier: MIT
/* Signals that end a wait. */
#include "base/interrupt.h"

#include "testing.h"

static void test_a_signal_ends_the_wait_and_its_echo_is_dropped(UNUSED void **state)
{
	struct interrupt interrupt = { 0 };
	sigset_t blocked;

	interrupt_hold(&interrupt);
	assert_false(interrupt_wait(1000));
	assert_int_equal(raise(SIGINT), 0);
	assert_true(interrupt_wait(INT64_MAX));
	assert_int_equal(raise(SIGTERM), 0);
	interrupt_release(&interrupt);

	assert_int_equal(sigprocmask(SIG_BLOCK, NULL, &blocked), 0);
	assert_false(sigismember(&blocked, SIGINT));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_signal_ends_the_wait_and_its_echo_is_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
