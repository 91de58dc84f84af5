// SPDX-License-Identifier: MIT
/* Two made-up snapshots, a night apart: their diff, and its expected-output files. */
#include "output/diff.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "model/trim.h"
#include "output/format/csv.h"
#include "sample.h"
#include "testing.h"

static const struct style ascii = { .width = 80 };

struct pair {
	struct sample *samples[2];
	struct snapshot *a;
	struct snapshot *b;
	struct diff *diff;
	struct capture out;
};

static struct holding *holding_of(const struct snapshot *snapshot, const char *id)
{
	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		if (strcmp(holding->id, id) == 0)
			return holding;
	fail_msg("no holding %s", id);
	abort();
}

static void hold(struct sample *sample, const char *id, const char *kind, int64_t bytes)
{
	sample_hold(
		sample,
		(struct holding){
			.id = id, .kind = kind, .line = "kernel.slab", .bytes = bytes, .name = id },
		0, 0);
}

/* Java leaks heap and pipes, a postgres is replaced under its pid, and a file is let go. */
static void pass_night(struct snapshot *b)
{
	b->time_ns += NS_PER_S * 8 * 3600;
	b->sheet.lines[LINE_PROCESS_ANON] += GIB;
	b->sheet.lines[LINE_KERNEL_PIPES] += 128 * MIB;
	b->sheet.lines[LINE_CACHE_FILE] -= 300 * MIB;
	b->sheet.lines[LINE_FREE_BUDDY] -= 852 * MIB;
	b->system.available -= 1152 * MIB;
	b->system.oom_kills = 1;
	snapshot_process(b, 900)->usage.weighted += 3 * GIB;
	snapshot_process(b, 4194303)->usage.weighted -= MIB;
	snapshot_process(b, 813)->start_time += 5000;
	snapshot_process(b, 813)->usage.weighted = 385 * MIB;
	ARRAY_FOR_EACH(holding, &b->holdings)
		if (strcmp(holding->line, "kernel.pipes") == 0)
			holding->bytes += 16 * MIB;
	holding_of(b, "memfd:2")->bytes += 4 * MIB;
	holding_of(b, "file:3")->id = "file:4";
	holding_of(b, "file:4")->name = "/var/log/new";
	holding_of(b, "file:4")->bytes = 4 * KIB;
	b->cgroups.items[0].usage += 3 * GIB;
	b->cgroups.items[2].usage += 3 * GIB;
	b->cgroups.items[2].anon += 3 * GIB;
}

static int setup(void **state)
{
	struct pair *pair = calloc(1, sizeof(*pair));

	*state = pair;
	for (size_t i = 0; i < 2; i++) {
		if (!pair || sample_setup((void **)&pair->samples[i]))
			return -1;
		sample_add_holdings(pair->samples[i]);
	}
	pair->a = pair->samples[0]->snapshot;
	pair->b = pair->samples[1]->snapshot;
	pass_night(pair->b);
	capture_open(&pair->out);
	return 0;
}

static int teardown(void **state)
{
	struct pair *pair = *state;

	capture_close(&pair->out);
	diff_free(&pair->diff);
	sample_teardown((void **)&pair->samples[0]);
	sample_teardown((void **)&pair->samples[1]);
	free(pair);
	return 0;
}

static const struct diff *compare(struct pair *pair, struct query query)
{
	diff_free(&pair->diff);
	assert_int_equal(diff_new(pair->a, pair->b, &query, &pair->diff), 0);
	return pair->diff;
}

static const char *text_of(struct pair *pair, struct query query)
{
	assert_int_equal(diff_write_text(pair->out.stream, &ascii, compare(pair, query), false), 0);
	return capture_text(&pair->out);
}

/* The one row with that value in a column, and that presence. */
static const void *row_of(const struct pair *pair, enum table table, const char *name,
			  const char *value, enum presence presence)
{
	const struct selection *rows = &pair->diff->tables[table].selection;
	const void *found = NULL;

	ARRAY_FOR_EACH(row, &rows->rows) {
		struct column_text storage;

		if (strcmp(column_format(column_find(rows->type, name), *row, &storage), value) !=
			    0 ||
		    diff_change(rows->type, *row)->presence != presence)
			continue;
		assert_null(found);
		found = *row;
	}
	if (found)
		return found;
	fail_msg("no row has %s %s and presence %d", name, value, presence);
	abort();
}

static const struct process *process_row(const struct pair *pair, const char *pid,
					 enum presence presence)
{
	return row_of(pair, TABLE_PROCESSES, "pid", pid, presence);
}

static const struct holding *holding_row(const struct pair *pair, const char *id,
					 enum presence presence)
{
	return row_of(pair, TABLE_HOLDINGS, "id", id, presence);
}

static int64_t margin_of(const struct pair *pair, const struct holding *holding)
{
	return diff_change(&pair->diff->tables[TABLE_HOLDINGS].type, holding)->margin;
}

static void test_text(void **state)
{
	assert_file_holds(FIXTURES "/history/diff.txt", text_of(*state, (struct query){ 0 }));
}

static void test_json(void **state)
{
	struct pair *pair = *state;

	assert_int_equal(
		diff_write_json(pair->out.stream, compare(pair, (struct query){ .top = 3 })), 0);
	assert_file_holds(FIXTURES "/history/diff.json", capture_text(&pair->out));
}

static void test_csv_keeps_signs_and_defuses_names(void **state)
{
	struct pair *pair = *state;

	compare(pair, (struct query){ .filter.pid = 4194303 });
	csv_write_rows(pair->out.stream, &pair->diff->tables[TABLE_PROCESSES].selection, false);
	assert_contains(capture_text(&pair->out), "held,state,before,after,margin,resident,");
	assert_contains(capture_text(&pair->out), ",\"'=a\"\",<)\\x0a\\x1b[2J\\xff\",");
	assert_contains(capture_text(&pair->out),
			",0,0,0,-1048576,,0,,both,260046848,258998272,0,0,");
}

static void test_a_reused_pid_is_another_process(void **state)
{
	compare(*state, (struct query){ 0 });
	assert_int_equal(process_row(*state, "813", PRESENCE_GONE)->usage.weighted, -2432 * MIB);
	assert_int_equal(process_row(*state, "813", PRESENCE_NEW)->usage.weighted, 385 * MIB);
	assert_int_equal(process_row(*state, "812", PRESENCE_BOTH)->usage.weighted, 0);
}

static void test_unknown_on_either_side_is_unknown(void **state)
{
	struct pair *pair = *state;

	snapshot_process(pair->a, 1)->usage.unique = UNKNOWN;
	snapshot_process(pair->b, 1)->usage.shared = UNKNOWN;
	compare(pair, (struct query){ 0 });
	assert_int_equal(process_row(pair, "1", PRESENCE_BOTH)->usage.unique, UNKNOWN);
	assert_int_equal(process_row(pair, "1", PRESENCE_BOTH)->usage.shared, UNKNOWN);
	assert_int_equal(process_row(pair, "813", PRESENCE_GONE)->held, UNKNOWN);
}

static void test_a_reboot_matches_only_what_outlives_it(void **state)
{
	struct pair *pair = *state;

	pair->b->boot_id = "another";
	assert_contains(text_of(pair, (struct query){ 0 }), "Note: There was a reboot");
	assert_int_equal(pair->diff->tables[TABLE_PROCESSES].rows.count, 12);
	assert_int_equal(process_row(pair, "1", PRESENCE_GONE)->usage.weighted, -6 * MIB);
	assert_int_equal(holding_row(pair, "pipe:500", PRESENCE_NEW)->bytes, 48 * MIB);
	assert_int_equal(holding_row(pair, "slab:dentry", PRESENCE_BOTH)->bytes, 0);
	assert_int_equal(pair->diff->system.oom_kills, UNKNOWN);

	compare(pair, (struct query){ .by = BY_COMM });
	assert_int_equal(
		((const struct group *)row_of(pair, TABLE_GROUPS, "name", "java", PRESENCE_BOTH))
			->usage.weighted,
		3 * GIB);
}

static void test_another_host_and_the_wrong_order_are_said(void **state)
{
	struct pair *pair = *state;

	pair->b->host = "db2";
	assert_int_equal(compare(pair, (struct query){ 0 })->notes.count, 0);
	pair->b->boot_id = "another";
	pair->b->time_ns = pair->a->time_ns - 1;
	assert_contains(text_of(pair, (struct query){ 0 }), "different machines, db1 and db2");
	assert_contains(capture_text(&pair->out), "B is older than A");
}

static void test_a_recreated_cgroup_counts_from_zero(void **state)
{
	struct pair *pair = *state;
	const struct cgroup *row;

	pair->a->cgroups.items[2].oom_kills = 5;
	pair->b->cgroups.items[2].oom_kills = 1;
	pair->b->cgroups.items[2].id++;
	compare(pair, (struct query){ 0 });
	row = row_of(pair, TABLE_CGROUPS, "path", "/dbx", PRESENCE_RECREATED);
	assert_int_equal(row->usage, 3 * GIB);
	assert_int_equal(row->oom_kills, 1);
}

static void test_crossing_the_cut_is_neither_new_nor_freed(void **state)
{
	struct pair *pair = *state;

	hold(pair->samples[0], "fell", "slab", 400 * KIB);
	hold(pair->samples[0], "rest:kernel.slab", kind_name(KIND_REST), 10 * MIB);
	hold(pair->samples[1], "rose", "slab", 350 * KIB);
	hold(pair->samples[1], "leapt", "slab", 900 * MIB);
	hold(pair->samples[1], "rest:kernel.slab", kind_name(KIND_REST), 10 * MIB + 50 * KIB);
	holding_of(pair->b, "file:4")->bytes = MIB;
	text_of(pair, (struct query){ .top = 100 });

	assert_true(holding_row(pair, "fell", PRESENCE_LEFT)->estimated);
	assert_int_equal(margin_of(pair, holding_row(pair, "fell", PRESENCE_LEFT)), 350 * KIB);
	assert_int_equal(margin_of(pair, holding_row(pair, "rose", PRESENCE_ENTERED)), 400 * KIB);
	assert_true(holding_row(pair, "rest:kernel.slab", PRESENCE_BOTH)->estimated);
	/* Its line has no remainder, so nothing of that line was left out. */
	assert_false(holding_row(pair, "file:3", PRESENCE_GONE)->estimated);
	assert_contains(capture_text(&pair->out), "~+900M was <=400K kernel.slab");
	assert_lacks(capture_text(&pair->out), "rose");
	assert_lacks(capture_text(&pair->out), "rest:");
}

static void test_a_partial_report_proves_no_absence(void **state)
{
	struct pair *pair = *state;

	pair->a->partial = true;
	assert_contains(text_of(pair, (struct query){ 0 }), "saved with --pid, --cgroup or --top");
	assert_int_equal(process_row(pair, "813", PRESENCE_ENTERED)->usage.weighted, 385 * MIB);
	assert_int_equal(margin_of(pair, holding_row(pair, "file:4", PRESENCE_ENTERED)), UNKNOWN);
}

static void test_a_process_that_left_the_cgroup_is_not_gone(void **state)
{
	struct pair *pair = *state;

	snapshot_process(pair->b, 900)->cgroup = "/elsewhere";
	compare(pair, (struct query){ .filter.cgroup = "/dbx" });
	assert_int_equal(pair->diff->tables[TABLE_PROCESSES].rows.count, 1);
	assert_int_equal(process_row(pair, "900", PRESENCE_BOTH)->usage.weighted, 3 * GIB);
}

static void test_sort_goes_by_the_size_of_a_change(void **state)
{
	struct pair *pair = *state;
	const struct selection *rows;

	snapshot_process(pair->b, 900)->usage.swap -= 64 * MIB;
	snapshot_process(pair->b, 1)->usage.swap += 2 * MIB;
	rows = &compare(pair, (struct query){ .sort = "swap", .top = 2 })
			->tables[TABLE_PROCESSES]
			.selection;
	assert_int_equal(rows->rows.count, 2);
	assert_ptr_equal(rows->rows.items[0], process_row(pair, "900", PRESENCE_BOTH));
	assert_ptr_equal(rows->rows.items[1], process_row(pair, "1", PRESENCE_BOTH));
}

static void test_traced_columns_need_one_run(void **state)
{
	struct pair *pair = *state;

	sample_add_trace(pair->samples[0]);
	sample_add_trace(pair->samples[1]);
	assert_false(compare(pair, (struct query){ 0 })->traced);
	pair->b->trace.seconds += 8 * 3600;
	assert_true(compare(pair, (struct query){ 0 })->traced);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_text),
		TEST(test_json),
		TEST(test_csv_keeps_signs_and_defuses_names),
		TEST(test_a_reused_pid_is_another_process),
		TEST(test_unknown_on_either_side_is_unknown),
		TEST(test_a_reboot_matches_only_what_outlives_it),
		TEST(test_another_host_and_the_wrong_order_are_said),
		TEST(test_a_recreated_cgroup_counts_from_zero),
		TEST(test_crossing_the_cut_is_neither_new_nor_freed),
		TEST(test_a_partial_report_proves_no_absence),
		TEST(test_a_process_that_left_the_cgroup_is_not_gone),
		TEST(test_sort_goes_by_the_size_of_a_change),
		TEST(test_traced_columns_need_one_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
