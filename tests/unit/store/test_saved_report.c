// SPDX-License-Identifier: MIT
/* Saved JSON reports: as written, as other programs rewrite them, and broken. */
#include <iconv.h>
#include <string.h>

#include "base/cleanup.h"
#include "stored.h"

#define FILE_PATH stored_path(state, "r.json").text

/* The first of the documents. */
static char *report_text(void)
{
	AUTO(snapshot_free) struct snapshot *sample = stored_sample();
	char *text = stored_json(sample);

	strstr(text, "\n}\n")[3] = '\0';
	return text;
}

static void assert_loads_as(const char *path, const char *expected)
{
	AUTO(snapshot_free) struct snapshot *loaded = stored_load(path);
	AUTO(memory_free) char *text = stored_json(loaded);

	assert_string_equal(text, expected);
}

static void write_encoded(const char *path, const char *encoding, char *text)
{
	size_t left = strlen(text), room = 2 * left;
	AUTO(memory_free) char *encoded = malloc(room);
	iconv_t converter = iconv_open(encoding, "UTF-8");
	char *out = encoded;

	assert_int_equal(iconv(converter, &text, &left, &out, &room), 0);
	iconv_close(converter);
	stored_write(path, encoded, out - encoded);
}

static void test_every_encoding_loads_alike(void **state)
{
	static const char *const encodings[] = { "UTF-8", "UTF-16LE", "UTF-16BE" };
	AUTO(memory_free) char *text = report_text();
	AUTO(capture_close) struct capture windows;

	capture_open(&windows);
	(void)fputs("\xef\xbb\xbf", windows.stream);
	for (const char *at = text; *at; at++)
		(void)fprintf(windows.stream, "%s%c", *at == '\n' ? "\r" : "", *at);
	capture_text(&windows);
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++) {
		write_encoded(FILE_PATH, encodings[i], text);
		assert_loads_as(FILE_PATH, text);
		write_encoded(FILE_PATH, encodings[i], windows.text);
		assert_loads_as(FILE_PATH, text);
	}
}

/* Writes the report with the first `old` replaced. */
static void write_edited(const char *path, const char *old, const char *replacement)
{
	AUTO(memory_free) char *text = report_text();
	AUTO(memory_free) char *edited = NULL;
	const char *at = strstr(text, old);

	assert_non_null(at);
	assert_true(asprintf(&edited, "%.*s%s%s", (int)(at - text), text, replacement,
			     at + strlen(old)) > 0);
	stored_write(path, edited, strlen(edited));
}

static void test_other_spellings_and_new_keys(void **state)
{
	AUTO(memory_free) char *text = report_text();

	write_edited(FILE_PATH, "\"page_size\": 4096", "\"page_size\": 4.096e3, \"later\": [{}]");
	assert_loads_as(FILE_PATH, text);
	write_edited(FILE_PATH, "Z\"", "000+00:00\"");
	assert_loads_as(FILE_PATH, text);
}

static void test_an_absent_key_is_unknown(void **state)
{
	AUTO(snapshot_free) struct snapshot *loaded = NULL;

	write_edited(FILE_PATH, "\"available\":", "\"other\":");
	loaded = stored_load(FILE_PATH);
	assert_int_equal(loaded->system.available, UNKNOWN);
}

static void test_the_delays_of_an_older_report_are_unknown(void **state)
{
	AUTO(snapshot_free) struct snapshot *loaded = NULL;

	write_edited(FILE_PATH, "\"census\"", "\"other\"");
	loaded = stored_load(FILE_PATH);
	assert_int_equal(loaded->census.attempts, UNKNOWN);
	assert_null(loaded->census.retaken_for);
	assert_true(isnan(loaded->census.retaken_seconds) && isnan(loaded->census.waited_seconds));
}

static void test_a_filtered_report_says_so(UNUSED void **state)
{
	AUTO(snapshot_free) struct snapshot *loaded = NULL;
	AUTO(capture_close) struct capture messages;

	capture_open_stderr(&messages);
	loaded = stored_load(FIXTURES "/report/full.json");
	assert_contains(capture_text(&messages), "lacks rows: it was saved with --pid");
	assert_true(loaded->partial);
}

static void test_broken_reports_name_the_cause(void **state)
{
	static const char *const cases[][3] = {
		{ "\"schema\": 1", "\"schema\": 2", "newer schema 2" },
		{ "\"schema\": 1", "\"scheme\": 1", "not a memacct report" },
		{ "\"schema\": 1", "\"schema\": \"1\"", "schema should be a whole number" },
		{ "{", "memacct: tracing\n{", "which starts with '{'" },
		{ "\"comm\":\"", "\"comm\":\"\\u0000", "should be text without a NUL" },
		{ "\"time\": \"", "\"time\": \"at ", "time should be like" },
		{ "\"processes\"", "\"gone\"", "processes should be there" },
		{ "\"kernel.slab\":", "\"gone\":", "lines.kernel.slab should be there" },
		{ "\"physical\": ", "\"physical\": -", "totals.physical should be a possible" },
		{ "\"weighted\":", "\"weighted\":1.5,\"x\":",
		  "weighted should be a 64-bit integer" },
		{ "\"weighted\":", "\"weighted\":9999999999", "weighted" },
		{ "\"comm\":", "\"comm\":7,\"x\":", "processes.comm should be text" },
		{ "\"holdings\": [", "\"holdings\": [1,", "an array of objects" },
		{ "\"via\"", "\"by\"", "references has no via" },
		{ "\"self\": {", "\"self\": {\"a\\\"b\": 1,", "self has a component" },
		{ "\"host\"", "host", "not valid JSON" },
		{ "\"host\": ", "\"host\": [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nests deeper" },
		{ "\n}\n", "\n}\n{}", "more follows" },
		{ "\n}\n", "", "is truncated" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_edited(FILE_PATH, cases[i][0], cases[i][1]);
		assert_unreadable(FILE_PATH, cases[i][2]);
	}
	assert_int_equal(truncate(FILE_PATH, 16 * GIB + 1), 0);
	assert_unreadable(FILE_PATH, "limit of 16 GiB");
}

static void write_flooded(const char *path, const char *start, const char *flood, const char *end)
{
	AUTO(memory_free) char *member = NULL;

	assert_true(asprintf(&member, "{%s%s%s", start, flood, end) > 0);
	write_edited(path, "{", member);
}

static void test_a_flood_of_objects_is_refused_before_it_is_parsed(void **state)
{
	/* The last two would hide the flood from a search that knew only double quotes. */
	static const char *const starts[] = { "\"a\":[", "'\"':[", "/*\"*/\"a\":[" };
	AUTO(memory_free) char *text = report_text();
	AUTO(capture_close) struct capture flood;

	capture_open(&flood);
	for (int i = 0; i < 200000; i++)
		(void)fputs("{},", flood.stream);
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		write_flooded(FILE_PATH, starts[i], capture_text(&flood), "{}],");
		assert_unreadable(FILE_PATH, "more objects and arrays than");
	}
	write_flooded(FILE_PATH, "\"a\":\"\\\"", capture_text(&flood), "\",");
	assert_loads_as(FILE_PATH, text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FAKE_ROOT(test_every_encoding_loads_alike),
		IN_FAKE_ROOT(test_other_spellings_and_new_keys),
		IN_FAKE_ROOT(test_an_absent_key_is_unknown),
		IN_FAKE_ROOT(test_the_delays_of_an_older_report_are_unknown),
		cmocka_unit_test(test_a_filtered_report_says_so),
		IN_FAKE_ROOT(test_broken_reports_name_the_cause),
		IN_FAKE_ROOT(test_a_flood_of_objects_is_refused_before_it_is_parsed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
