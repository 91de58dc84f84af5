// SPDX-License-Identifier: MIT
/* What a terminal gets, and what a pipe does. */
#include "output/format/style.h"

#include <locale.h>
#include <pty.h>

#include "base/cleanup.h"
#include "base/value.h"
#include "testing.h"

static struct style detect_on_terminal(const char *term, const char *no_color)
{
	AUTO(fd_close) int controller = -1;
	AUTO(fd_close) int terminal = -1;
	const struct winsize window = { .ws_row = 24, .ws_col = 132 };

	assert_int_equal(openpty(&controller, &terminal, NULL, NULL, &window), 0);
	assert_int_equal(setenv("TERM", term, 1), 0);
	assert_int_equal(setenv("NO_COLOR", no_color, 1), 0);
	return style_detect(terminal);
}

static void test_colour_needs_a_willing_terminal(UNUSED void **state)
{
	AUTO(stream_close) FILE *file = tmpfile();

	assert_false(detect_on_terminal("dumb", "").colour);
	assert_false(detect_on_terminal("xterm", "1").colour);
	assert_true(detect_on_terminal("xterm", "").colour);
	assert_int_equal(detect_on_terminal("xterm", "").width, 132);
	assert_false(style_detect(fileno(file)).colour);
	assert_int_equal(style_detect(fileno(file)).width, 80);
}

static void test_unicode_follows_the_locale(UNUSED void **state)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_true(style_detect(-1).unicode);
	assert_non_null(setlocale(LC_CTYPE, "C"));
	assert_false(style_detect(-1).unicode);
}

static void test_small_and_unknown_figures_are_not_zero(UNUSED void **state)
{
	const struct style style = { 0 };

	assert_string_equal(style_share(1, GIB).text, "<0.1%");
	assert_string_equal(style_share(0, GIB).text, "0%");
	assert_string_equal(style_share(UNKNOWN, GIB).text, "?");
	assert_string_equal(style_share(1, UNKNOWN).text, "?");
	assert_string_equal(style_size(&style, UNKNOWN).text, "?");
	assert_string_equal(style_short_size(&style, UNKNOWN).text, "?");
	assert_string_equal(style_short_size(&style, -1536).text, "-1.5K");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_colour_needs_a_willing_terminal),
		cmocka_unit_test(test_unicode_follows_the_locale),
		cmocka_unit_test(test_small_and_unknown_figures_are_not_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
