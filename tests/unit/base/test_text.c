// SPDX-License-Identifier: MIT
/* Escaping and sizes. */
#include "base/text.h"

#include "base/array.h"
#include "testing.h"

static void test_malformed_utf8_is_escaped(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "é€😀\n", "é€😀\n" },
		{ "a\xff", "a\\xff" },
		{ "\xc0\xaf", "\\xc0\\xaf" },			/* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },		/* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* past U+10FFFF */
		{ "\xe2\x82", "\\xe2\\x82" },			/* cut short */
	};
	char out[64];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(text_valid(cases[i][0], out, sizeof(out)), cases[i][1]);
}

static void test_terminal_controls_are_escaped(UNUSED void **state)
{
	static const char right_to_left[] = { '\xe2', '\x80', '\xae', '\0' };
	char out[64];

	assert_string_equal(text_printable("é\033\n\x7f\xc2\x9b", out, sizeof(out)),
			    "é\\x1b\\x0a\\x7f\\xc2\\x9b");
	assert_string_equal(text_printable(right_to_left, out, sizeof(out)), "\\xe2\\x80\\xae");
}

static void test_a_cut_splits_no_character_or_escape(UNUSED void **state)
{
	char out[5];

	assert_string_equal(text_valid("ab€", out, sizeof(out)), "ab");
	assert_string_equal(text_valid("a€", out, sizeof(out)), "a€");
	assert_string_equal(text_valid("a\xff", out, sizeof(out)), "a");
}

static void test_sizes_round_into_the_next_unit(UNUSED void **state)
{
	assert_string_equal(text_size(0).text, "0 B");
	assert_string_equal(text_size(1023).text, "1023 B");
	assert_string_equal(text_size(1536).text, "1.5 KiB");
	assert_string_equal(text_size(100 * MIB - 1).text, "100 MiB");
	assert_string_equal(text_size(GIB - 1).text, "1.0 GiB");
	assert_string_equal(text_size(-256 * MIB).text, "-256 MiB");
	assert_string_equal(text_size(INT64_MAX).text, "8.0 EiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_malformed_utf8_is_escaped),
		cmocka_unit_test(test_terminal_controls_are_escaped),
		cmocka_unit_test(test_a_cut_splits_no_character_or_escape),
		cmocka_unit_test(test_sizes_round_into_the_next_unit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
