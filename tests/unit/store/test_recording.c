// SPDX-License-Identifier: MIT
/* Recordings: what goes in comes out, within bounds, whatever happens to the recorder. */
#include "store/recording.h"

#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "model/trim.h"
#include "stored.h"

#define FILE_PATH stored_path(state, "r.db").text

static void test_a_full_snapshot_comes_back_whole(void **state)
{
	AUTO(snapshot_free) struct snapshot *sample = stored_sample();
	AUTO(snapshot_free) struct snapshot *crowd = stored_crowd(0);
	AUTO(snapshot_free) struct snapshot *first = NULL;
	AUTO(snapshot_free) struct snapshot *last = NULL;
	struct stat status;

	stored_append(FILE_PATH, sample, true);
	stored_append(FILE_PATH, crowd, true);
	first = stored_load(stored_path(state, "r.db@1").text);
	last = stored_load(FILE_PATH);
	assert_same_snapshot(first, sample);
	assert_same_snapshot(last, crowd);
	assert_int_equal(stat(FILE_PATH, &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
}

static void test_a_default_snapshot_keeps_the_largest_and_the_sums(void **state)
{
	AUTO(snapshot_free) struct snapshot *crowd = stored_crowd(0);
	AUTO(snapshot_free) struct snapshot *loaded = NULL;
	const int64_t *lines = crowd->sheet.lines;

	stored_append(FILE_PATH, crowd, false);
	loaded = stored_load(FILE_PATH);
	assert_true(loaded->trimmed && !loaded->verbose);
	assert_int_equal(loaded->processes.count, 500);
	assert_int_equal(loaded->holdings.count, TRIM_ROWS + 2);
	assert_int_equal(
		stored_sql(FILE_PATH, "SELECT min(bytes) FROM holdings WHERE kind = 'file'"),
		801 * (4 * KIB));
	/* 1, 3, ... 999 pages. */
	assert_int_equal(
		stored_sql(FILE_PATH, "SELECT sum(bytes) FROM holdings WHERE line = 'cache.file'"),
		4 * KIB * 500 * 500);
	assert_int_equal(stored_sql(FILE_PATH, "SELECT count(*) FROM files WHERE kind = 'file'"),
			 TRIM_ROWS);
	assert_int_equal(stored_sql(FILE_PATH, "SELECT sum(cached) FROM files"),
			 lines[LINE_CACHE_FILE] + lines[LINE_CACHE_BUFFERS] +
				 lines[LINE_CACHE_SHMEM] + lines[LINE_PROCESS_FILE] +
				 lines[LINE_PROCESS_SHMEM]);
}

static void append_crowds(struct recording *recording, int first, int count)
{
	for (int round = first; round < first + count; round++) {
		AUTO(snapshot_free) struct snapshot *crowd = stored_crowd(round);

		assert_int_equal(recording_append(recording, crowd, false), 0);
	}
}

static void test_the_size_stays_within_bounds(void **state)
{
	AUTO(recording_close) struct recording *recording = NULL;
	int64_t one, each;

	assert_int_equal(recording_open(FILE_PATH, &recording), 0);
	append_crowds(recording, 0, 1);
	one = stored_size(FILE_PATH);
	append_crowds(recording, 1, 7);
	each = (stored_size(FILE_PATH) - one) / 7;
	print_message("the first snapshot takes %jd bytes, and each further one %jd\n",
		      (intmax_t)one, (intmax_t)each);
	assert_in_range(each, 1, 100 * KIB);
	assert_in_range(recording_memory_bytes(recording), 100 * KIB, 2 * MIB);

	assert_int_equal(recording_prune(recording, 0, one + 5 * each / 2), 0);
	assert_in_range(stored_size(FILE_PATH), one, one + 5 * each / 2);
	assert_int_equal(stored_sql(FILE_PATH, "SELECT min(snapshot) FROM snapshots"), 6);
	/* The largest file has a new name in each round. */
	assert_int_equal(
		stored_sql(FILE_PATH, "SELECT count(*) FROM names WHERE text LIKE '%000.log'"), 3);
}

static void test_a_clock_step_loses_nothing(void **state)
{
	static const int64_t times[] = { 10, 9000, 20, 50, 50, 1, 60 };
	AUTO(snapshot_free) struct snapshot *sample = stored_sample();
	AUTO(recording_close) struct recording *recording = NULL;
	AUTO(snapshot_free) struct snapshot *pruned = NULL;
	AUTO(store_close) struct store *store = NULL;
	size_t index;

	assert_int_equal(recording_open(FILE_PATH, &recording), 0);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		sample->time_ns = times[i];
		assert_int_equal(recording_append(recording, sample, false), 0);
	}
	assert_int_equal(store_open(stored_path(state, "r.db@-2").text, NULL, &store, &index), 0);
	assert_int_equal(index, 5);
	assert_int_equal(store_count(store), ARRAY_SIZE(times));
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		assert_int_equal(store_summary(store, i)->time_ns, times[i]);
	assert_string_equal(store_summary(store, 0)->trigger, "oom");
	assert_memory_equal(&store_summary(store, 0)->sheet, &sample->sheet, sizeof(sample->sheet));

	assert_int_equal(recording_prune(recording, 30, 0), 0);
	assert_int_equal(stored_sql(FILE_PATH, "SELECT count(*) FROM snapshots"), 4);
	assert_int_equal(store_load(store, 0, &pruned), -ESTALE);
	assert_int_equal(recording_prune(recording, 100, 1), 0);
	assert_int_equal(stored_sql(FILE_PATH, "SELECT sum(time_ns) FROM snapshots"), 60);
	assert_unreadable(stored_path(state, "r.db@2").text, "has 1 snapshot, so there is no @2");
	assert_unreadable(stored_path(state, "r.db@0").text, "no @0");
}

static void test_the_views_answer_plain_sql(void **state)
{
	AUTO(snapshot_free) struct snapshot *crowd = stored_crowd(0);

	crowd->time_ns = 86400123999999;
	stored_append(FILE_PATH, crowd, false);
	assert_true(
		stored_sql(FILE_PATH, "SELECT time = '1970-01-02T00:00:00.123Z' FROM snapshots"));
	assert_int_equal(stored_sql(FILE_PATH, "SELECT kernel FROM totals"),
			 sheet_total(&crowd->sheet, TOTAL_KERNEL));
	assert_int_equal(stored_sql(FILE_PATH, "SELECT count(*) FROM lines"), LINE_COUNT);
	assert_int_equal(stored_sql(FILE_PATH, "SELECT count(*) FROM node_lines"),
			 LINE_COUNT * crowd->nodes.count);
	assert_int_equal(stored_sql(FILE_PATH, "SELECT count(*) FROM file_references"), 30 * 250);
	assert_true(stored_sql(FILE_PATH,
			       "SELECT comm = 'worker-3' FROM holdings JOIN "
			       "holding_references USING (snapshot, position) JOIN "
			       "processes USING (snapshot, pid) WHERE id = 'file:8:1:3'"));
}

static void test_an_older_file_gains_columns(void **state)
{
	AUTO(snapshot_free) struct snapshot *sample = stored_sample();
	AUTO(snapshot_free) struct snapshot *old = NULL;
	AUTO(snapshot_free) struct snapshot *added = NULL;

	stored_append(FILE_PATH, sample, true);
	stored_sql(FILE_PATH, "DROP VIEW processes; ALTER TABLE stored_processes DROP COLUMN swap;"
			      "ALTER TABLE stored_processes ADD COLUMN of_a_later_version");
	old = stored_load(FILE_PATH);
	assert_int_equal(old->processes.items[0].usage.swap, UNKNOWN);
	stored_append(FILE_PATH, sample, true);
	added = stored_load(FILE_PATH);
	assert_same_snapshot(added, sample);
	assert_int_equal(
		stored_sql(FILE_PATH, "SELECT min(snapshot) FROM processes WHERE swap >= 0"), 2);
}

static void test_a_failed_write_can_be_retried(void **state)
{
	AUTO(recording_close) struct recording *recording = NULL;
	AUTO(snapshot_free) struct snapshot *crowd = stored_crowd(0);
	AUTO(snapshot_free) struct snapshot *loaded = NULL;
	AUTO(capture_close) struct capture messages;
	struct rlimit usual;
	int err;

	assert_int_equal(recording_open(FILE_PATH, &recording), 0);
	(void)signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	capture_open_stderr(&messages);
	setrlimit(RLIMIT_FSIZE,
		  &(struct rlimit){ stored_size(FILE_PATH) + 30 * KIB, usual.rlim_max });
	err = recording_append(recording, crowd, true);
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_contains(capture_text(&messages), "File too large");
	assert_int_equal(err, -EFBIG);
	assert_unreadable(FILE_PATH, "no snapshot yet");
	assert_int_equal(recording_append(recording, crowd, true), 0);
	loaded = stored_load(FILE_PATH);
	assert_same_snapshot(loaded, crowd);
}

/* Leaves the file half changed, and its journal beside it. */
static void die_in_a_write(const char *path)
{
	const pid_t child = fork();
	sqlite3 *db;

	if (child) {
		assert_int_equal(waitpid(child, NULL, 0), child);
		return;
	}
	sqlite3_open(path, &db);
	sqlite3_exec(db, "BEGIN; DELETE FROM stored_processes; DELETE FROM names", NULL, NULL,
		     NULL);
	sqlite3_db_cacheflush(db);
	(void)raise(SIGKILL);
}

static void test_a_killed_write_loses_only_itself(void **state)
{
	AUTO(snapshot_free) struct snapshot *sample = stored_sample();
	AUTO(snapshot_free) struct snapshot *loaded = NULL;

	stored_append(FILE_PATH, sample, true);
	die_in_a_write(FILE_PATH);
	loaded = stored_load(FILE_PATH);
	assert_same_snapshot(loaded, sample);
	assert_true(stored_size(stored_path(state, "r.db-journal").text) > 0);
	stored_append(FILE_PATH, sample, true);
	assert_int_equal(stored_sql(FILE_PATH, "SELECT count(*) FROM processes"),
			 2 * sample->processes.count);
}

static void test_a_moved_file_is_started_again(void **state)
{
	AUTO(recording_close) struct recording *recording = NULL;

	assert_int_equal(recording_open(FILE_PATH, &recording), 0);
	append_crowds(recording, 0, 2);
	assert_int_equal(rename(FILE_PATH, stored_path(state, "old@2").text), 0);
	append_crowds(recording, 2, 1);
	assert_int_equal(stored_sql(FILE_PATH, "SELECT count(*) FROM snapshots"), 1);
	assert_unreadable(stored_path(state, "old@2@3").text, "old@2 has 2 snapshots");
}

/* Never write the recording again. The text beside it only gains the keys that are added. */
static void test_format_1_still_opens(UNUSED void **state)
{
	AUTO(snapshot_free) struct snapshot *full = stored_load(FIXTURES "/store/format-1.db@1");
	AUTO(snapshot_free) struct snapshot *terse = stored_load(FIXTURES "/store/format-1.db@2");
	AUTO(memory_free) char *text = stored_json(full);

	assert_file_holds(FIXTURES "/store/format-1.txt", text);
	assert_false(terse->verbose);
	assert_string_equal(terse->trigger, "interval");
	assert_int_equal(terse->processes.count, 6);
}

static void test_format_1_gains_the_delays_of_new_snapshots(void **state)
{
	AUTO(snapshot_free) struct snapshot *sample = stored_sample();
	size_t count;
	AUTO(memory_free) char *bytes = stored_contents(FIXTURES "/store/format-1.db", &count);

	stored_write(FILE_PATH, bytes, count);
	stored_append(FILE_PATH, sample, true);
	assert_int_equal(stored_sql(FILE_PATH,
				    "SELECT count(*) FROM snapshots WHERE "
				    "coalesce(census_attempts, census_waited_seconds) IS NULL"),
			 2);
	assert_int_equal(stored_sql(FILE_PATH, "SELECT census_attempts FROM snapshots WHERE "
					       "census_retaken_for = 'hotplug'"),
			 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FAKE_ROOT(test_a_full_snapshot_comes_back_whole),
		IN_FAKE_ROOT(test_a_default_snapshot_keeps_the_largest_and_the_sums),
		IN_FAKE_ROOT(test_the_size_stays_within_bounds),
		IN_FAKE_ROOT(test_a_clock_step_loses_nothing),
		IN_FAKE_ROOT(test_the_views_answer_plain_sql),
		IN_FAKE_ROOT(test_an_older_file_gains_columns),
		IN_FAKE_ROOT(test_a_failed_write_can_be_retried),
		IN_FAKE_ROOT(test_a_killed_write_loses_only_itself),
		IN_FAKE_ROOT(test_a_moved_file_is_started_again),
		cmocka_unit_test(test_format_1_still_opens),
		IN_FAKE_ROOT(test_format_1_gains_the_delays_of_new_snapshots),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
