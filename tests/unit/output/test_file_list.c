// SPDX-License-Identifier: MIT
/* The list of cached files, against expected-output files. */
#include "output/file_list.h"

#include "base/cleanup.h"
#include "sample.h"
#include "testing.h"

static const struct style ascii = { .width = 80 };

static void test_text(void **state)
{
	AUTO(capture_close) struct capture out;

	sample_add_holdings(*state);
	capture_open(&out);
	assert_int_equal(files_write_text(out.stream, &ascii,
					  sample_view(*state, (struct query){ .sort = "size" }), 2),
			 0);
	assert_file_holds(FIXTURES "/report/files.txt", capture_text(&out));
}

static void test_a_cut_list_says_so(void **state)
{
	AUTO(capture_close) struct capture out;

	sample_add_holdings(*state);
	capture_open(&out);
	assert_int_equal(
		files_write_text(out.stream, &ascii, sample_view(*state, (struct query){ 0 }), 1),
		0);
	assert_contains(capture_text(&out), "/dev/shm/x (deleted)\n(--top N or -v lists more)\n");
}

static void test_json(void **state)
{
	AUTO(capture_close) struct capture out;

	sample_add_holdings(*state);
	capture_open(&out);
	assert_int_equal(files_write_json(out.stream, sample_view(*state, (struct query){ 0 })), 0);
	assert_file_holds(FIXTURES "/report/files.json", capture_text(&out));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_text, sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_a_cut_list_says_so, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_json, sample_setup, sample_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
