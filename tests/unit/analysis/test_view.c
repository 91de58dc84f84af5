// SPDX-License-Identifier: MIT
/* Filtering, sorting and grouping. */
#include "analysis/view.h"

#include "sample.h"
#include "testing.h"

static void assert_pids(struct sample *sample, struct query query, const char *expected)
{
	const struct selection *processes = &sample_view(sample, query)->tables[TABLE_PROCESSES];
	char pids[128] = "";
	size_t used = 0;

	ARRAY_FOR_EACH(row, &processes->rows)
		used += snprintf(pids + used, sizeof(pids) - used, "%s%d", used ? " " : "",
				 (int)((const struct process *)*row)->pid);
	assert_string_equal(pids, expected);
}

static const struct group *group_at(const struct view *view, size_t index)
{
	assert_true(index < view->tables[TABLE_GROUPS].rows.count);
	return view->tables[TABLE_GROUPS].rows.items[index];
}

static void test_amounts_descend_names_ascend_and_unknown_is_last(void **state)
{
	assert_pids(*state, (struct query){ 0 }, "900 813 812 4194303 1 77");
	assert_pids(*state, (struct query){ .sort = "swap" }, "900 813 812 1 77 4194303");
	assert_pids(*state, (struct query){ .sort = "pid" }, "1 77 812 813 900 4194303");
	assert_pids(*state, (struct query){ .sort = "cgroup" }, "77 812 813 900 1 4194303");
	sample_add_trace(*state);
	assert_pids(*state, (struct query){ .sort = "traced.slab", .top = 2 }, "77 900");
}

static void test_page_tables_rank_when_sizes_are_unknown(void **state)
{
	struct sample *sample = *state;

	ARRAY_FOR_EACH(process, &sample->snapshot->processes)
		process->usage.weighted = process->usage.unique = UNKNOWN;
	assert_pids(sample, (struct query){ .top = 3 }, "900 813 812");
}

static void test_filters_combine_and_leave_the_sheet_alone(void **state)
{
	struct sample *sample = *state;

	assert_pids(sample, (struct query){ .filter = { .pid = 900, .cgroup = "/db" } }, "");
	assert_pids(sample, (struct query){ .filter = { .pid = 812, .cgroup = "/db" } }, "812");
	assert_pids(sample, (struct query){ .filter.cgroup = "/db", .top = 1 }, "813");
	assert_int_equal(sample->view->tables[TABLE_PROCESSES].matched, 2);
	assert_int_equal(sample->view->tables[TABLE_LINES].rows.count, LINE_COUNT);
	assert_int_equal(sample->view->sheet.totals[1 + TOTAL_PROCESS].bytes, 8 * GIB);
}

static void test_groups_sum_every_member_whatever_top_cuts(void **state)
{
	const struct query query = { .by = BY_COMM, .sort = "processes", .top = 1 };
	const struct group *group = group_at(sample_view(*state, query), 0);

	assert_string_equal(group->name, "postgres");
	assert_int_equal(group->processes, 2);
	assert_int_equal(group->usage.weighted, 3840 * MIB);
}

static void test_groups_keep_unknowns_and_nameless_users(void **state)
{
	const struct view *view = sample_view(*state, (struct query){ .by = BY_USER });

	assert_string_equal(group_at(view, 0)->name, "1000");
	assert_string_equal(group_at(view, 2)->name, "root");
	assert_true(group_at(view, 2)->usage.swap == UNKNOWN);

	view = sample_view(*state, (struct query){ .by = BY_CGROUP, .sort = "name" });
	assert_null(group_at(view, 5)->name);
}

/* Catches a column that was added to both tables but is not summed. */
static void test_a_group_of_one_equals_its_process(void **state)
{
	const struct query query = { .by = BY_COMM, .filter.pid = 1 };
	struct sample *sample = *state;
	struct process *process = sample->snapshot->processes.items;
	const struct group *group;

	ARRAY_FOR_EACH(column, &process_rows.columns)
		if (column->type == COLUMN_BYTES || column->type == COLUMN_TALLY)
			*(int64_t *)((char *)process + column->offset) = (int64_t)column->offset;
	process->traced.estimated = true;
	group = group_at(sample_view(sample, query), 0);

	ARRAY_FOR_EACH(column, &process_rows.columns) {
		const struct column *sum = column_find(&group_rows, column->name);
		struct column_text one, all;

		if (sum)
			assert_string_equal(column_format(sum, group, &all),
					    column_format(column, process, &one));
	}
}

static size_t matched(struct sample *sample, enum table table, int64_t pid, const char *cgroup)
{
	const struct query query = { .filter = { .pid = pid, .cgroup = cgroup } };

	return sample_view(sample, query)->tables[table].matched;
}

static void test_holdings_match_by_charge_or_by_holder(void **state)
{
	sample_add_holdings(*state);
	assert_int_equal(matched(*state, TABLE_HOLDINGS, 0, NULL), 21);
	assert_int_equal(matched(*state, TABLE_HOLDINGS, 813, NULL), 1);
	assert_int_equal(matched(*state, TABLE_HOLDINGS, 0, "/db"), 2);
	assert_int_equal(matched(*state, TABLE_HOLDINGS, 0, "/db/a"), 1);
	assert_int_equal(matched(*state, TABLE_HOLDINGS, 0, "/init.scope"), 1);
	assert_int_equal(matched(*state, TABLE_HOLDINGS, 0, "/dbx"), 17);
	assert_int_equal(matched(*state, TABLE_HOLDINGS, 900, "/db"), 0);
	assert_int_equal(matched(*state, TABLE_FILES, 812, NULL), 1);
}

static void test_a_pid_matches_only_its_live_cgroup(void **state)
{
	sample_add_holdings(*state);
	assert_int_equal(matched(*state, TABLE_CGROUPS, 0, "/db"), 2);
	assert_int_equal(matched(*state, TABLE_CGROUPS, 812, NULL), 1);
	assert_int_equal(matched(*state, TABLE_CGROUPS, 4194303, NULL), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			test_amounts_descend_names_ascend_and_unknown_is_last, sample_setup,
			sample_teardown),
		cmocka_unit_test_setup_teardown(test_page_tables_rank_when_sizes_are_unknown,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_filters_combine_and_leave_the_sheet_alone,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_groups_sum_every_member_whatever_top_cuts,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_groups_keep_unknowns_and_nameless_users,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_a_group_of_one_equals_its_process,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_holdings_match_by_charge_or_by_holder,
						sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_a_pid_matches_only_its_live_cgroup,
						sample_setup, sample_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
