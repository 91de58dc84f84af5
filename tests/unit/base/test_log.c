// SPDX-License-Identifier: MIT
/* Messages. */
#include "base/log.h"

#include "base/cleanup.h"
#include "testing.h"

static void test_a_message_is_one_safe_line_with_its_cause(UNUSED void **state)
{
	AUTO(capture_close) struct capture log;
	int err;

	capture_open_stderr(&log);
	err = log_errno(-ENOENT, "cannot open %s", "a\nb");
	assert_string_equal(capture_text(&log),
			    "memacct: cannot open a\\x0ab: No such file or directory\n");
	assert_int_equal(err, -ENOENT);
}

static void test_debug_messages_appear_only_when_asked_for(UNUSED void **state)
{
	AUTO(capture_close) struct capture log;

	capture_open_stderr(&log);
	log_debug("hidden");
	log_set_debug(true);
	log_debug("shown");
	log_set_debug(false);
	assert_string_equal(capture_text(&log), "memacct: shown\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_message_is_one_safe_line_with_its_cause),
		cmocka_unit_test(test_debug_messages_appear_only_when_asked_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
