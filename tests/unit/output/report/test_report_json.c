// SPDX-License-Identifier: MIT
/* The JSON report, against an expected-output file and a strict parser. */
#include "output/report/report.h"

#include <json.h>

#include "base/cleanup.h"
#include "sample.h"
#include "testing.h"

static const char *render(struct capture *out, struct sample *sample, struct query query)
{
	capture_open(out);
	assert_int_equal(report_write_json(out->stream, sample_view(sample, query)), 0);
	return capture_text(out);
}

static void test_every_key(void **state)
{
	AUTO(capture_close) struct capture out;
	struct sample *sample = *state;

	sample_add_holdings(sample);
	sample_add_trouble(sample);
	sample_add_trace(sample);
	sample->snapshot->verbose = true;
	assert_file_holds(
		FIXTURES "/report/full.json",
		render(&out, sample, (struct query){ .by = BY_COMM, .filter.cgroup = "/db" }));
}

static void test_what_was_not_asked_for_is_absent(void **state)
{
	AUTO(capture_close) struct capture out;
	const char *text = render(&out, *state, (struct query){ 0 });

	assert_contains(text, "\"trace\": null");
	assert_contains(text, "\"findings\": []");
	assert_lacks(text, "traced");
	assert_lacks(text, "mappings");
	assert_lacks(text, "\"groups");
	assert_lacks(text, "\"files");
}

static void test_an_odd_name_survives_a_strict_parser(void **state)
{
	AUTO(capture_close) struct capture out;
	const char *text = render(&out, *state, (struct query){ .filter.pid = 4194303 });
	struct json_tokener *parser = json_tokener_new();
	struct json_object *document, *comm = NULL;

	json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	document = json_tokener_parse_ex(parser, text, -1);
	assert_int_equal(json_pointer_get(document, "/processes/0/comm", &comm), 0);
	assert_string_equal(json_object_get_string(comm), "=a\",<)\n\033[2J\\xff");
	assert_lacks(text, "\033");
	json_object_put(document);
	json_tokener_free(parser);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_every_key, sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_what_was_not_asked_for_is_absent, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_an_odd_name_survives_a_strict_parser,
						sample_setup, sample_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
