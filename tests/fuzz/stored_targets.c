// SPDX-License-Identifier: MIT
/* Saved reports and recordings: whatever is accepted must be safe to show, and to append to. */
#include <sqlite3.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "offline.h"
#include "scratch.h"
#include "screen.h"
#include "store/database.h"
#include "store/recording.h"
#include "store/store.h"
#include "target.h"

#define EDITS_MAX 16

static bool show(const char *path, enum store_document document, const struct input *input)
{
	const unsigned int choice = hash_bytes(input->text, input->bytes);
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;

	if (store_read(path, NULL, document, &snapshot)) {
		REQUIRE(target_message_bytes());
		return false;
	}
	offline_run_some(path, choice);
	if (document == STORE_REPORT)
		screen_browse(snapshot, choice);
	return true;
}

static bool run_report(const struct input *input)
{
	return show(input->path, STORE_REPORT, input) || show(input->path, STORE_FILES, input) ||
	       show(input->path, STORE_ALLOCATORS, input);
}

static void append_and_prune(const char *path)
{
	static struct snapshot *sound;
	AUTO(recording_close) struct recording *recording = NULL;
	const size_t message_bytes = target_message_bytes();

	REQUIRE(sound || store_read(SOUND_RECORDING, NULL, STORE_REPORT, &sound) == 0);
	if (recording_open(path, &recording) || recording_append(recording, sound, true) ||
	    recording_prune(recording, sound->time_ns, 1))
		REQUIRE(target_message_bytes() > message_bytes);
}

static bool use_recording(const char *path, const struct input *input)
{
	const bool accepted = show(path, STORE_REPORT, input);

	append_and_prune(path);
	scratch_remove("recording");
	return accepted;
}

static bool run_recording(const struct input *input)
{
	return use_recording(scratch_write("recording/db", input->text, input->bytes).text, input);
}

/* The result of a query for the name at `index`, which wraps around. To be freed by SQLite. */
static char *name_among(sqlite3 *db, const char *names, const char *argument, uint64_t index)
{
	char *sql = sqlite3_mprintf("WITH n AS (SELECT name FROM %s) SELECT name FROM n "
				    "LIMIT 1 OFFSET %d %% (SELECT count(*) FROM n)",
				    names, (int)(index % INT_MAX));
	AUTO(statement_close) sqlite3_stmt *query = NULL;

	REQUIRE(sqlite3_prepare_v2(db, sql, -1, &query, NULL) == SQLITE_OK);
	sqlite3_free(sql);
	sqlite3_bind_text(query, 1, argument, -1, SQLITE_STATIC);
	REQUIRE(sqlite3_step(query) == SQLITE_ROW);
	return sqlite3_mprintf("%s", sqlite3_column_text(query, 0));
}

/* An SQL function that is true for the rows whose bits are set in a mask. */
static void is_chosen(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	uint64_t *mask = sqlite3_user_data(context);

	(void)count, (void)arguments;
	sqlite3_result_int(context, (int)(*mask & 1));
	*mask = *mask >> 1 | *mask << 63;
}

/* "TABLE COLUMN MASK VALUE", of which the first three are numbers. No input becomes SQL. */
static void edit(sqlite3 *db, char *line, uint64_t *mask)
{
	char *table = name_among(db, "sqlite_master WHERE type = 'table'", NULL,
				 strtoull(line, &line, 10));
	char *column = name_among(db, "pragma_table_info(?1)", table, strtoull(line, &line, 10));
	char *sql = sqlite3_mprintf("UPDATE OR REPLACE %s SET \"%w\" = ? WHERE is_chosen()", table,
				    column);
	AUTO(statement_close) sqlite3_stmt *update = NULL;
	int64_t number;
	char *end;

	REQUIRE(sqlite3_prepare_v2(db, sql, -1, &update, NULL) == SQLITE_OK);
	*mask = strtoull(line, &line, 10);
	line += strspn(line, " ");
	number = strtoll(line, &end, 10);
	if (*end)
		sqlite3_bind_text(update, 1, line, -1, SQLITE_STATIC);
	else if (*line)
		sqlite3_bind_int64(update, 1, number);
	sqlite3_step(update); /* a key may refuse the value */
	sqlite3_free(sql);
	sqlite3_free(column);
	sqlite3_free(table);
}

/* Changed bytes seldom get past SQLite, so this target changes the values of a sound file. */
static bool run_rows(const struct input *input)
{
	const struct scratch_path path = scratch_copy("recording/db", SOUND_RECORDING);
	AUTO(memory_free) char *edits = strdup(input->text);
	char *rest = edits;
	uint64_t mask;
	sqlite3 *db;

	REQUIRE(sqlite3_open(path.text, &db) == SQLITE_OK);
	sqlite3_create_function(db, "is_chosen", 0, SQLITE_UTF8, &mask, is_chosen, NULL, NULL);
	for (int i = 0; i < EDITS_MAX && rest && *rest; i++)
		edit(db, strsep(&rest, "\n"), &mask);
	REQUIRE(sqlite3_close(db) == SQLITE_OK);
	return use_recording(path.text, input);
}

const struct target report_target = { "report", run_report, 300 };
const struct target recording_target = { "recording", run_recording, 60 };
const struct target rows_target = { "rows", run_rows, 60 };
