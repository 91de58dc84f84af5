// SPDX-License-Identifier: MIT
/* The markup of pages. A live test opens them in a browser. */
#include "output/html/html.h"

#include "base/cleanup.h"
#include "output/html/page.h"
#include "output/html/timeline.h"
#include "sample.h"
#include "testing.h"

static void test_text_is_escaped(UNUSED void **state)
{
	AUTO(capture_close) struct capture out;

	capture_open(&out);
	html_print(out.stream, "<p a='%s'>%ld", "</p>&'\"%s\n\xff\xc3\xa9", -GIB);
	assert_string_equal(capture_text(&out), "<p a='&#60;/p&#62;&#38;&#39;&#34;%s\\x0a\\xff"
						"\xc3\xa9'>-1073741824");
}

static const char *report(struct capture *out, struct sample *sample, struct query query)
{
	capture_open(out);
	assert_int_equal(html_write_report(out->stream, sample_view(sample, query)), 0);
	return capture_text(out);
}

static void test_remainders_complete_the_map(void **state)
{
	AUTO(capture_close) struct capture out;
	const char *page;

	sample_add_holdings(*state);
	page = report(&out, *state, (struct query){ .filter.pid = 900 });
	assert_contains(page, "'java (900)' data-bytes=4297064448 ");
	/* 8 GiB less java's 4098 MiB. */
	assert_contains(page, "'other processes' data-bytes=4292870144 ");
	capture_close(&out);
	/* 512 MiB less 200 MiB of dentries and 8 pipes of 512 KiB. */
	assert_contains(report(&out, *state, (struct query){ 0 }),
			"'rest of kernel.slab' data-bytes=322961408 ");
}

static void test_trouble_estimates_and_unknowns_show(void **state)
{
	struct sample *sample = *state;
	AUTO(capture_close) struct capture out;
	const char *page;

	sample_add_trouble(sample);
	sample_hold(
		sample,
		(struct holding){ "a", "slab", "kernel.slab", 3 * MIB, "guess", .estimated = true },
		0, 0);
	sample->snapshot->system.reclaimable = UNKNOWN;
	page = report(&out, sample, (struct query){ 0 });
	assert_contains(page, "alarm'><strong>Memory is SHORT.</strong> Only 1.0% is available");
	assert_contains(page, "512 MiB for slab, but the kernel counts 640 MiB");
	assert_contains(page, "data-size='~3.0 MiB'");
	assert_contains(page, "<b>~3.0 MiB</b>");
	assert_contains(page, "<dt>Reclaimable</dt><dd>? ");
	assert_contains(page, "<td>?<td"); /* the swap of the process with the odd name */
	assert_lacks(page, "\",<)");
}

/* A snapshot a minute, each with 1 GiB of processes. */
static void fill_history(struct history *history, int64_t count)
{
	for (int64_t i = 0; i < count; i++) {
		struct moment *moment = ARRAY_PUSH(&history->moments);

		assert_non_null(moment);
		*moment = (struct moment){ .number = i + 1, .time_ns = i * 60 * NS_PER_S };
		moment->sheet.lines[LINE_PROCESS_ANON] = moment->totals[TOTAL_PROCESS] = GIB;
	}
}

static const char *timeline(struct capture *out, struct history *history)
{
	capture_open(out);
	html_write_timeline(out->stream, history);
	ARRAY_FREE(&history->moments);
	return capture_text(out);
}

static int load_empty(UNUSED void *context, UNUSED size_t index, struct snapshot **out)
{
	*out = snapshot_new();
	return 0;
}

static void test_a_long_timeline_keeps_its_peak(UNUSED void **state)
{
	AUTO(capture_close) struct capture out;
	struct history history = { 0 };
	struct moment *peak;

	fill_history(&history, 20000);
	peak = &history.moments.items[12345];
	peak->sheet.lines[LINE_PROCESS_ANON] = peak->totals[TOTAL_PROCESS] = 7 * GIB;
	peak->trigger = "oom";
	assert_int_equal(history_take_glimpses(&history, load_empty, NULL), 0);
	assert_contains(timeline(&out, &history), "process 7.0 GiB");
	glimpses_free(&history.glimpses);
	assert_contains(out.text, "<line class=oom x1=6173 ");
	assert_true(out.bytes < 200 * KIB);
}

static void test_a_pause_is_a_gap(UNUSED void **state)
{
	AUTO(capture_close) struct capture out;
	struct history history = { 0 };

	fill_history(&history, 4);
	history.moments.items[2].time_ns = 99 * 60 * NS_PER_S;
	history.moments.items[3].time_ns = 100 * 60 * NS_PER_S;
	/* The scale ends at 1.125 GiB. */
	assert_contains(timeline(&out, &history),
			"process points='0,111 100,111 100,1000 0,1000 '");
	assert_contains(out.text, "process points='9900,111 10000,111 10000,1000 9900,1000 '");
}

static void test_a_clock_set_back_keeps_the_order(UNUSED void **state)
{
	AUTO(capture_close) struct capture out;
	struct history history = { 0 };

	fill_history(&history, 3);
	history.moments.items[2].time_ns = 0;
	assert_contains(timeline(&out, &history), "process points='0,111 5000,111 10000,111 ");
	assert_contains(out.text, "The clock was set back");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_text_is_escaped),
		cmocka_unit_test_setup_teardown(test_remainders_complete_the_map, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_trouble_estimates_and_unknowns_show,
						sample_setup, sample_teardown),
		cmocka_unit_test(test_a_long_timeline_keeps_its_peak),
		cmocka_unit_test(test_a_pause_is_a_gap),
		cmocka_unit_test(test_a_clock_set_back_keeps_the_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
