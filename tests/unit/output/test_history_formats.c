// SPDX-License-Identifier: MIT
/* Made-up recordings with a leak, a jump and a sawtooth: their ranking, and how it is written. */
#include "base/cleanup.h"
#include "base/clock.h"
#include "output/format/change_text.h"
#include "output/history.h"
#include "sample.h"
#include "testing.h"

#define WEEK_OF_MINUTES 10080

static const struct style ascii = { .width = 80 };

struct script {
	size_t count;
	size_t reboot; /* the index of the first snapshot after it, or 0 */
	size_t pruned; /* so many of the oldest can no longer be loaded */
	size_t loads;
};

static void act(const struct script *script, size_t index, struct snapshot *snapshot)
{
	const bool rebooted = script->reboot && index >= script->reboot;
	const int64_t leaked = rebooted ? 0 : (int64_t)index * MIB;
	const int64_t jumped = index >= script->count / 4 ? GIB : 0;
	const int64_t tooth = (int64_t)(index * 16 / script->count % 4) * 100 * MIB;

	snapshot->time_ns += (int64_t)index * 60 * NS_PER_S;
	snapshot->trigger = index + 1 == script->reboot ? "oom" : "interval";
	snapshot->boot_id = rebooted ? "second" : "first";
	snapshot_process(snapshot, 4194303)->usage.weighted += leaked;
	snapshot_process(snapshot, 812)->usage.weighted += jumped;
	snapshot_process(snapshot, 900)->usage.weighted += tooth;
	snapshot->cgroups.items[0].usage += leaked;
	snapshot->cgroups.items[1].usage += leaked;
	snapshot->sheet.lines[LINE_PROCESS_ANON] += leaked + jumped + tooth;
	snapshot->sheet.lines[LINE_FREE_BUDDY] -= leaked + jumped + tooth;
}

static int load(void *context, size_t index, struct snapshot **out)
{
	struct script *script = context;
	struct sample *sample;

	if (index < script->pruned)
		return -ESTALE;
	script->loads++;
	assert_int_equal(sample_setup((void **)&sample), 0);
	sample_add_holdings(sample);
	act(script, index, sample->snapshot);
	*out = MOVE(sample->snapshot);
	return sample_teardown((void **)&sample);
}

static struct history *play(struct script *script, struct query query)
{
	struct history *history = history_new(&query);
	struct script whole = { script->count, script->reboot, 0, 0 };

	assert_non_null(history);
	for (size_t i = 0; i < script->count; i++) {
		AUTO(snapshot_free) struct snapshot *snapshot = NULL;

		assert_int_equal(load(&whole, i, &snapshot), 0);
		assert_int_equal(
			history_append(history, &(struct moment){ .number = (int64_t)i + 1,
								  .time_ns = snapshot->time_ns,
								  .trigger = snapshot->trigger,
								  .boot_id = snapshot->boot_id,
								  .sheet = snapshot->sheet,
								  .available = UNKNOWN }),
			0);
	}
	assert_int_equal(history_rank(history, load, script), 0);
	return history;
}

static const struct trend *ranked(const struct history *history, size_t place)
{
	assert_true(place < history->ranking.rows.count);
	return history->ranking.rows.items[place];
}

static void test_a_small_leak_ranks_above_a_jump_and_a_sawtooth(void **state UNUSED)
{
	AUTO(history_delete)
	struct history *history = play(&(struct script){ .count = 32 }, (struct query){ 0 });

	assert_string_equal(ranked(history, 0)->name, "/");
	assert_string_equal(ranked(history, 1)->name, "/db");
	assert_int_equal(ranked(history, 2)->pid, 4194303);
	assert_true(ranked(history, 2)->steady);
	assert_int_equal(ranked(history, 2)->growth, 31 * MIB);
	assert_int_equal(ranked(history, 2)->per_hour, 60 * MIB);
	assert_string_equal(ranked(history, 3)->name, "process.anon");
	assert_false(ranked(history, 3)->steady);
	assert_int_equal(ranked(history, 4)->pid, 812);
	assert_int_equal(ranked(history, 5)->pid, 900);
	assert_int_equal(history->ranking.rows.count, 6);
}

static void test_a_week_is_sampled(void **state UNUSED)
{
	struct script script = { .count = WEEK_OF_MINUTES };
	AUTO(history_delete)
	struct history *history = play(&script, (struct query){ .filter.pid = 4194303 });

	assert_int_equal(script.loads, HISTORY_MAX_SAMPLED);
	assert_int_equal(history->moments.count, WEEK_OF_MINUTES);
	assert_int_equal(history->ranking.rows.count, 1);
	assert_int_equal(ranked(history, 0)->growth, (WEEK_OF_MINUTES - 1) * MIB);
}

static void test_a_leak_before_a_reboot_is_still_found(void **state UNUSED)
{
	AUTO(history_delete)
	struct history *history = play(&(struct script){ .count = 32, .reboot = 20 },
				       (struct query){ .filter.pid = 4194303 });

	assert_true(history->moments.items[20].rebooted);
	assert_true(ranked(history, 0)->steady && ranked(history, 0)->gone);
	assert_int_equal(ranked(history, 0)->last, 20);
	assert_int_equal(ranked(history, 0)->growth, 19 * MIB);
}

static void test_snapshots_pruned_meanwhile_are_passed_over(void **state UNUSED)
{
	AUTO(history_delete)
	struct history *history = play(&(struct script){ .count = 10, .pruned = 2 },
				       (struct query){ .filter.pid = 4194303 });

	assert_false(history->moments.items[1].sampled);
	assert_int_equal(ranked(history, 0)->first, 3);
	assert_int_equal(ranked(history, 0)->growth, 7 * MIB);
}

static void test_text(void **state UNUSED)
{
	AUTO(history_delete)
	struct history *history =
		play(&(struct script){ .count = 480, .reboot = 400 }, (struct query){ 0 });
	AUTO(capture_close) struct capture out;

	capture_open(&out);
	assert_int_equal(history_write_text(out.stream, &ascii, history, false), 0);
	assert_file_holds(FIXTURES "/history/history.txt", capture_text(&out));
}

static void test_one_snapshot_claims_nothing(void **state UNUSED)
{
	AUTO(history_delete)
	struct history *history = play(&(struct script){ .count = 1 }, (struct query){ 0 });
	AUTO(capture_close) struct capture out;

	capture_open(&out);
	assert_int_equal(history_write_text(out.stream, &ascii, history, false), 0);
	assert_contains(capture_text(&out), "It takes 4 snapshots");
	assert_lacks(capture_text(&out), "GROWTH");
}

static void test_json(void **state UNUSED)
{
	AUTO(history_delete)
	struct history *history = play(&(struct script){ .count = 4 }, (struct query){ .top = 4 });
	AUTO(capture_close) struct capture out;

	capture_open(&out);
	assert_int_equal(history_write_json(out.stream, history), 0);
	assert_file_holds(FIXTURES "/history/history.json", capture_text(&out));
}

static void test_a_sparkline_keeps_peaks_and_gaps(void **state UNUSED)
{
	const int64_t sizes[] = { 0, 0, 0, 7, UNKNOWN, UNKNOWN, 3, UNKNOWN };

	assert_string_equal(change_sparkline(&ascii, sizes, ARRAY_SIZE(sizes), 4).text, "_# -");
	assert_string_equal(
		change_sparkline(&(struct style){ .unicode = true }, sizes, ARRAY_SIZE(sizes), 4)
			.text,
		"▁█ ▄");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_small_leak_ranks_above_a_jump_and_a_sawtooth),
		cmocka_unit_test(test_a_week_is_sampled),
		cmocka_unit_test(test_a_leak_before_a_reboot_is_still_found),
		cmocka_unit_test(test_snapshots_pruned_meanwhile_are_passed_over),
		cmocka_unit_test(test_text),
		cmocka_unit_test(test_one_snapshot_claims_nothing),
		cmocka_unit_test(test_json),
		cmocka_unit_test(test_a_sparkline_keeps_peaks_and_gaps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
