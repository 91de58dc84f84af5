// SPDX-License-Identifier: MIT
/* The text report, against expected-output files. */
#include "output/report/report.h"

#include <locale.h>
#include <string.h>

#include "base/cleanup.h"
#include "analysis/findings.h"
#include "sample.h"
#include "testing.h"

static const struct style ascii = { .width = 80 };
static const struct style unicode = { .width = 80, .unicode = true };

static const char *render(struct capture *out, struct sample *sample, struct style style,
			  struct query query)
{
	assert_non_null(setlocale(LC_CTYPE, style.unicode ? "C.UTF-8" : "C"));
	capture_open(out);
	assert_int_equal(report_write_text(out->stream, &style, sample_view(sample, query)), 0);
	return capture_text(out);
}

static void assert_report(struct sample *sample, struct style style, struct query query,
			  const char *path)
{
	AUTO(capture_close) struct capture out;

	assert_file_holds(path, render(&out, sample, style, query));
}

static void test_a_calm_machine(void **state)
{
	assert_report(*state, unicode, (struct query){ 0 }, FIXTURES "/report/calm.txt");
}

static void test_a_traced_machine_in_trouble(void **state)
{
	sample_add_trouble(*state);
	sample_add_trace(*state);
	assert_report(*state, ascii, (struct query){ 0 }, FIXTURES "/report/trouble.txt");
}

static void test_groups_in_exact_bytes(void **state)
{
	sample_add_trace(*state);
	assert_report(*state, (struct style){ .width = 120, .exact_bytes = true },
		      (struct query){ .by = BY_USER, .sort = "faults", .top = 2 },
		      FIXTURES "/report/groups.txt");
}

static void test_mappings_keep_their_whole_names(void **state)
{
	struct sample *sample = *state;

	sample->snapshot->verbose = true;
	assert_report(sample, ascii, (struct query){ .filter.pid = 812 },
		      FIXTURES "/report/verbose.txt");
}

static void test_colour_changes_nothing_else(void **state)
{
	const struct style style = { .width = 80, .unicode = true, .colour = true };
	AUTO(capture_close) struct capture out;
	char *escape;

	assert_contains(render(&out, *state, style, (struct query){ 0 }), "\033[1;32mMemory is");
	while ((escape = strchr(out.text, '\033'))) {
		const char *rest = escape + strcspn(escape, "m") + 1;

		memmove(escape, rest, strlen(rest) + 1);
	}
	assert_file_holds(FIXTURES "/report/calm.txt", out.text);
}

static void test_pressure_with_room_points_at_cgroups(void **state)
{
	AUTO(capture_close) struct capture out;
	struct sample *sample = *state;

	sample->snapshot->system.pressure = 4;
	assert_contains(
		render(&out, sample, (struct style){ .width = 160 }, (struct query){ 0 }),
		"Memory is TIGHT. Tasks wait for it 4.0% of the time. The machine has room");
}

static void test_unknown_is_never_zero(void **state)
{
	AUTO(capture_close) struct capture out;
	struct sample *sample = *state;
	struct system *system = &sample->snapshot->system;

	system->available = system->swap_total = system->swap_used = system->oom_kills = UNKNOWN;
	system->pressure = UNKNOWN_PERCENT;
	assert_contains(render(&out, sample, ascii, (struct query){ 0 }),
			"Cannot tell whether memory is short.\n"
			"Available ? (?), reclaimable ?, swap ? of ?, pressure ?, OOM kills ?\n");
}

static void test_a_long_table_loses_no_row(void **state)
{
	AUTO(capture_close) struct capture out;
	struct sample *sample = *state;
	size_t listed = 0;

	sample->snapshot->verbose = true;
	for (int i = 0; i < 4001; i++)
		ARRAY_PUSH(&sample->snapshot->processes.items[0].mappings)->file = "@";
	for (const char *at = render(&out, sample, ascii, (struct query){ 0 }); *at; at++)
		listed += *at == '@';
	assert_int_equal(listed, 4001);
}

static void test_holdings_and_their_findings(void **state)
{
	struct sample *sample = *state;

	sample_add_holdings(sample);
	assert_int_equal(findings_add(sample->snapshot), 0);
	assert_report(sample, unicode, (struct query){ 0 }, FIXTURES "/report/holdings.txt");
}

static void test_top_does_not_cut_what_a_row_gathers(void **state)
{
	AUTO(capture_close) struct capture out;

	sample_add_holdings(*state);
	assert_contains(render(&out, *state, ascii, (struct query){ .filter.pid = 900, .top = 1 }),
			"260M kernel.pipes 8 pipes, held by java (900)\n\n");
}

static void test_cgroups_by_their_own_figures(void **state)
{
	sample_add_holdings(*state);
	assert_report(*state, ascii, (struct query){ .by = BY_CGROUP },
		      FIXTURES "/report/cgroups.txt");
}

static void test_many_findings_are_named_once(void **state)
{
	struct snapshot *snapshot = ((struct sample *)*state)->snapshot;
	AUTO(capture_close) struct capture out;
	const char *last;

	for (int i = 0; i < 200000; i++)
		*ARRAY_PUSH(&snapshot->findings) =
			(struct finding){ names_format(&snapshot->names, "kind%d", i / 2),
					  "Text." };
	last = strstr(render(&out, *state, ascii, (struct query){ 0 }), "kind99999");
	assert_non_null(last);
	assert_lacks(last + 1, "kind99999");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_a_calm_machine, sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_a_traced_machine_in_trouble, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_groups_in_exact_bytes, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_mappings_keep_their_whole_names, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_colour_changes_nothing_else, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_pressure_with_room_points_at_cgroups,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_unknown_is_never_zero, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_a_long_table_loses_no_row, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_holdings_and_their_findings, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_top_does_not_cut_what_a_row_gathers,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_cgroups_by_their_own_figures, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_many_findings_are_named_once, sample_setup,
						sample_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
