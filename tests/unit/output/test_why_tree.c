// SPDX-License-Identifier: MIT
/* The tree of `why`, against expected-output files. */
#include "output/why_tree.h"

#include <locale.h>

#include "base/cleanup.h"
#include "sample.h"
#include "testing.h"

/* JSON without a style. */
static void assert_tree(struct sample *sample, const struct style *style, struct why_query query,
			const char *path)
{
	AUTO(capture_close) struct capture out;
	AUTO(why_free) struct why *why = NULL;

	assert_non_null(setlocale(LC_CTYPE, style && style->unicode ? "C.UTF-8" : "C"));
	capture_open(&out);
	sample_add_holdings(sample);
	assert_int_equal(why_new(sample->snapshot, &query, &why), 0);
	assert_int_equal(style ? why_write_text(out.stream, style, sample->snapshot, why) :
				 why_write_json(out.stream, sample->snapshot, why),
			 0);
	assert_file_holds(path, capture_text(&out));
}

static void test_everything_in_brief(void **state)
{
	assert_tree(*state, &(struct style){ .width = 80, .unicode = true },
		    (struct why_query){ .brief = true }, FIXTURES "/report/why.txt");
}

static void test_one_line_in_ascii(void **state)
{
	assert_tree(*state, &(struct style){ .width = 80 },
		    (struct why_query){ .subject = "cache.shmem" },
		    FIXTURES "/report/why_line.txt");
}

static void test_json(void **state)
{
	assert_tree(*state, NULL, (struct why_query){ .filter.pid = 900, .top = 2 },
		    FIXTURES "/report/why.json");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_everything_in_brief, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_one_line_in_ascii, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_json, sample_setup, sample_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
