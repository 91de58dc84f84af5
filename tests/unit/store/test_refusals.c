// SPDX-License-Identifier: MIT
/* Files that are no sound recording get a message with the cause, and stay as they are. */
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "cli/command.h"
#include "store/recording.h"
#include "stored.h"

#define FILE_PATH stored_path(state, "r.db").text

static void assert_unwritable(const char *path, const char *cause)
{
	AUTO(recording_close) struct recording *recording = NULL;
	AUTO(capture_close) struct capture messages;
	int err;

	capture_open_stderr(&messages);
	err = recording_open(path, &recording);
	assert_contains(capture_text(&messages), cause);
	assert_true(err < 0);
}

static void assert_refused(const char *path, const char *cause)
{
	size_t count, count_after;
	AUTO(memory_free) char *before = stored_contents(path, &count);
	AUTO(memory_free) char *after = NULL;

	assert_unreadable(path, cause);
	assert_unwritable(path, cause);
	after = stored_contents(path, &count_after);
	assert_int_equal(count_after, count);
	assert_memory_equal(after, before, count);
}

static void make_recording(const char *path)
{
	size_t count;
	AUTO(memory_free) char *bytes = stored_contents(FIXTURES "/store/format-1.db", &count);

	stored_write(path, bytes, count);
}

static void test_truncated(void **state)
{
	const int64_t whole = stored_size(FIXTURES "/store/format-1.db");
	const int64_t sizes[] = { whole - 1, whole - 1024, whole / 2, 1024, 100, 50, 6 };

	make_recording(FILE_PATH);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		assert_int_equal(truncate(FILE_PATH, sizes[i]), 0);
		assert_refused(FILE_PATH, "is truncated");
	}
	assert_int_equal(truncate(FILE_PATH, 0), 0);
	assert_unreadable(FILE_PATH, "is empty");
}

static void test_foreign_and_newer(void **state)
{
	stored_sql(FILE_PATH, "CREATE TABLE t (a)");
	assert_refused(FILE_PATH, "another program's database");
	stored_write(FILE_PATH, "notes\n", 6);
	assert_refused(FILE_PATH, "a memacct recording");
	make_recording(FILE_PATH);
	stored_sql(FILE_PATH, "PRAGMA user_version = 2");
	assert_refused(FILE_PATH, "newer format 2");
}

static void test_overwritten_pages(void **state)
{
	size_t count;
	AUTO(memory_free) char *bytes = stored_contents(FIXTURES "/store/format-1.db", &count);

	memset(bytes + 2048, 0x55, count - 2048);
	stored_write(FILE_PATH, bytes, count);
	assert_refused(FILE_PATH, "is damaged");
}

/* The padding makes it too large to be checked whole. */
static void make_large_recording(const char *path)
{
	make_recording(path);
	stored_sql(path, "INSERT INTO names (text) VALUES (hex(zeroblob(3 << 20)))");
}

static void test_the_ends_of_a_large_recording_are_checked(void **state)
{
	AUTO(snapshot_free) struct snapshot *sample = stored_sample();

	make_large_recording(FILE_PATH);
	stored_append(FILE_PATH, sample, true);
	assert_int_equal(
		stored_sql(FILE_PATH, "SELECT count(*) FROM snapshots"),
		stored_sql(FIXTURES "/store/format-1.db", "SELECT count(*) FROM snapshots") + 1);
	stored_sql(
		FILE_PATH,
		"UPDATE stored_lines SET bytes = -1 WHERE snapshot = (SELECT max(snapshot) FROM stored_lines)");
	assert_refused(FILE_PATH, "impossible size");
	make_large_recording(FILE_PATH);
	stored_sql(
		FILE_PATH,
		"UPDATE stored_lines SET bytes = -1 WHERE snapshot = (SELECT min(snapshot) FROM stored_lines)");
	assert_unwritable(FILE_PATH, "impossible size");
}

static void test_impossible_contents(void **state)
{
	static const char *const cases[][2] = {
		{ "UPDATE stored_processes SET weighted = 1 << 55", "cannot have a weighted" },
		{ "UPDATE stored_processes SET swap = 'much'", "should be an integer" },
		{ "UPDATE stored_processes SET pid = 7", "pid 7 is listed twice" },
		{ "DELETE FROM stored_processes WHERE position = 2", "a row is missing" },
		{ "UPDATE stored_holdings SET kind = NULL", "has no kind" },
		{ "UPDATE stored_holding_references SET mask = -1", "process that is missing" },
		{ "UPDATE stored_lines SET bytes = -1", "impossible size" },
		{ "UPDATE stored_snapshots SET time_ns = NULL", "has no time" },
		{ "DELETE FROM names WHERE text = '/db'", "a name is missing" },
		{ "DROP TABLE stored_self; CREATE VIEW stored_self AS WITH RECURSIVE r (snapshot, "
		  "position) AS (SELECT 2, 0 UNION ALL SELECT * FROM r) SELECT * FROM r",
		  "is damaged" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		make_recording(FILE_PATH);
		stored_sql(FILE_PATH, cases[i][0]);
		assert_unreadable(FILE_PATH, cases[i][1]);
	}
}

#define PAGE_SIZE 1024

static void put_number(char *at, size_t bytes, uint32_t value)
{
	while (bytes--)
		*at++ = (char)(value >> (8 * bytes));
}

/* A page of an index, whose 100 cells are all one. Without a child it is a leaf. */
static void fill_page(char *page, uint32_t child)
{
	/* Its length, six types, and the values 2, 0, 0, 0, 1, 0: a reference of no process. */
	static const char record[] = { 8, 7, 1, 8, 8, 8, 9, 8, 2 };
	const size_t cells = 100, cell = PAGE_SIZE - 16, header = child ? 12 : 8;

	memset(page, 0, PAGE_SIZE);
	page[0] = child ? 2 : 10;
	put_number(page + 3, 2, cells);
	put_number(page + 5, 2, cell);
	put_number(page + 8, 4, child);
	for (size_t i = 0; i < cells; i++)
		put_number(page + header + 2 * i, 2, cell);
	put_number(page + cell, 4, child);
	memcpy(page + cell + (child ? 4 : 0), record, sizeof(record));
}

static void test_a_trillion_rows_in_six_pages(void **state)
{
	size_t count, page;
	AUTO(memory_free) char *sound = stored_contents(FIXTURES "/store/format-1.db", &count);
	const size_t pages = count / PAGE_SIZE + 5;
	AUTO(memory_free) char *bytes = calloc(pages, PAGE_SIZE);

	make_recording(FILE_PATH);
	page = stored_sql(FILE_PATH, "SELECT rootpage FROM sqlite_master "
				     "WHERE name = 'stored_holding_references'");
	memcpy(bytes, sound, count);
	put_number(bytes + 28, 4, pages);
	for (size_t child = count / PAGE_SIZE + 1; child <= pages; page = child++)
		fill_page(bytes + (page - 1) * PAGE_SIZE, child);
	fill_page(bytes + (page - 1) * PAGE_SIZE, 0);
	stored_write(FILE_PATH, bytes, pages * PAGE_SIZE);
	assert_unreadable(FILE_PATH, "more work than a file of its size");
}

static void test_a_computed_column(void **state)
{
	make_recording(FILE_PATH);
	stored_sql(FILE_PATH, "ALTER TABLE stored_holdings ADD COLUMN c AS (abs(position))");
	assert_unreadable(FILE_PATH, "a column is computed");
}

static void test_a_link_or_a_second_recorder(void **state)
{
	AUTO(recording_close) struct recording *first = NULL;

	assert_int_equal(symlink("r.db", stored_path(state, "link").text), 0);
	assert_unwritable(stored_path(state, "link").text, "is a symbolic link");
	assert_int_equal(access(FILE_PATH, F_OK), -1);
	assert_int_equal(recording_open(FILE_PATH, &first), 0);
	assert_unwritable(FILE_PATH, "another recorder is already writing");
}

static void test_a_fifo_among_the_reports_of_a_folder(void **state)
{
	const struct options options = { .command = &history_command,
					 .operands = (char *[]){ *state } };
	AUTO(capture_close) struct capture messages;
	int err;

	assert_int_equal(mkfifo(stored_path(state, "memacct-1.json").text, 0600), 0);
	capture_open_stderr(&messages);
	err = history_command.run(&options);
	assert_contains(capture_text(&messages), "memacct-1.json is not a regular file");
	assert_true(err < 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FAKE_ROOT(test_truncated),
		IN_FAKE_ROOT(test_foreign_and_newer),
		IN_FAKE_ROOT(test_overwritten_pages),
		IN_FAKE_ROOT(test_the_ends_of_a_large_recording_are_checked),
		IN_FAKE_ROOT(test_impossible_contents),
		IN_FAKE_ROOT(test_a_trillion_rows_in_six_pages),
		IN_FAKE_ROOT(test_a_computed_column),
		IN_FAKE_ROOT(test_a_link_or_a_second_recorder),
		IN_FAKE_ROOT(test_a_fifo_among_the_reports_of_a_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
