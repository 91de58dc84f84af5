// SPDX-License-Identifier: MIT
/* SQLite, set up for files from anywhere, with failures put into words. */
#include "store/database.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/cleanup.h"

#define MAGIC "SQLite format 3"
#define OFFSET_USER_VERSION 60
#define OFFSET_APPLICATION_ID 68

#define VALUE_MAX_BYTES (1 << 20)
/* Reading a sound file whole takes fewer than 10 steps for each byte. */
#define STEPS_PER_BYTE_MAX 100
#define STEPS_PER_CALL 1000
#define READER_WAIT_MS 30000
#define WRITER_WAIT_MS 5000

bool database_has_magic(const unsigned char *header, size_t bytes)
{
	return bytes && memcmp(header, MAGIC, MIN(bytes, sizeof(MAGIC))) == 0;
}

static uint32_t header_word(const unsigned char *header, size_t offset)
{
	uint32_t word;

	memcpy(&word, header + offset, sizeof(word));
	return be32toh(word);
}

static int refuse_truncated(const char *path)
{
	return log_error(-EBADMSG, "%s is truncated: the end of the recording is missing", path);
}

int database_check_header(const char *path, const unsigned char *header, size_t bytes)
{
	uint32_t format;

	if (!database_has_magic(header, bytes))
		return log_error(-EBADMSG, "%s is not a memacct recording", path);
	if (bytes < DATABASE_HEADER_BYTES)
		return refuse_truncated(path);
	format = header_word(header, OFFSET_USER_VERSION);
	if (header_word(header, OFFSET_APPLICATION_ID) != RECORDING_APPLICATION_ID || !format)
		return log_error(-EBADMSG,
				 "%s is not a memacct recording, but another program's database",
				 path);
	if (format > RECORDING_FORMAT)
		return log_error(-EBADMSG,
				 "%s has the newer format %" PRIu32
				 ", and this version knows format %d; upgrade memacct",
				 path, format, RECORDING_FORMAT);
	return 0;
}

void database_damaged(struct database *db, const char *what)
{
	if (!db->err)
		db->err = log_error(-EBADMSG, "%s is damaged: %s", db->path, what);
}

static void fail(struct database *db, int err)
{
	if (!db->err)
		db->err = log_errno(err, "cannot %s %s", db->writable ? "write" : "read", db->path);
}

void database_no_memory(struct database *db)
{
	fail(db, -ENOMEM);
}

static int system_error(struct database *db)
{
	int number = sqlite3_system_errno(db->handle);

	if (!number)
		sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_LAST_ERRNO, &number);
	return number ? -number : -EIO;
}

static void check(struct database *db, int status)
{
	if (db->err || status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
		return;
	switch (status & 0xff) {
	case SQLITE_NOMEM:
		fail(db, -ENOMEM);
		break;
	case SQLITE_FULL:
		fail(db, -ENOSPC);
		break;
	case SQLITE_READONLY:
		fail(db, status == SQLITE_READONLY_DIRECTORY ? -EACCES : -EROFS);
		break;
	case SQLITE_IOERR:
	case SQLITE_CANTOPEN:
		fail(db, system_error(db));
		break;
	case SQLITE_BUSY:
		db->err = log_error(-EBUSY, "another program keeps %s locked", db->path);
		break;
	case SQLITE_INTERRUPT:
		database_damaged(db, "reading it takes more work than a file of its size can need");
		break;
	default:
		database_damaged(db, sqlite3_errmsg(db->handle));
	}
}

static void distrust(struct database *db)
{
	static const int settings[][2] = {
		{ SQLITE_DBCONFIG_DEFENSIVE, 1 },   { SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0 },
		{ SQLITE_DBCONFIG_ENABLE_VIEW, 0 }, { SQLITE_DBCONFIG_ENABLE_TRIGGER, 0 },
		{ SQLITE_DBCONFIG_DQS_DML, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		check(db, sqlite3_db_config(db->handle, settings[i][0], settings[i][1], NULL));
	check(db, sqlite3_drop_modules(db->handle, NULL));
	sqlite3_limit(db->handle, SQLITE_LIMIT_LENGTH, VALUE_MAX_BYTES);
	sqlite3_limit(db->handle, SQLITE_LIMIT_SQL_LENGTH, VALUE_MAX_BYTES);
	database_run(db, "PRAGMA cell_size_check = ON");
}

/* Pages that are linked to many times give a small file any number of rows. */
static int is_overworked(void *context)
{
	struct database *db = context;

	db->steps += STEPS_PER_CALL;
	return db->steps / STEPS_PER_BYTE_MAX > db->file_bytes;
}

static void limit_work(struct database *db, const char *file)
{
	struct stat status;

	if (stat(file, &status)) {
		fail(db, -errno);
		return;
	}
	db->file_bytes = status.st_size;
	sqlite3_progress_handler(db->handle, STEPS_PER_CALL, is_overworked, db);
}

/* One step of such a column can take minutes. */
static void refuse_computed_columns(struct database *db)
{
	enum {
		HIDDEN = 6
	};
	AUTO(statement_close)
	sqlite3_stmt *tables = database_prepare(
		db, "SELECT name FROM sqlite_master WHERE sql NOT LIKE 'CREATE VIEW %%'");

	while (database_step(db, tables)) {
		AUTO(statement_close)
		sqlite3_stmt *columns = database_prepare(db, "PRAGMA table_xinfo(%Q)",
							 sqlite3_column_text(tables, 0));

		while (database_step(db, columns))
			if (sqlite3_column_int(columns, HIDDEN))
				database_damaged(db, "a column is computed, not stored");
	}
}

/* SQLite would call a file without its last pages malformed, and pad a last page that is cut. */
static bool is_truncated(struct database *db, const char *file)
{
	enum {
		OFFSET_PAGE_SIZE = 16,
		OFFSET_PAGE_COUNT = 28
	};
	unsigned char header[DATABASE_HEADER_BYTES];
	sqlite3_file *opened = NULL;
	struct stat status;

	/* Through SQLite's file descriptor, since closing another would drop its locks. */
	sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_FILE_POINTER, &opened);
	if (!opened || !opened->pMethods || stat(file, &status) ||
	    opened->pMethods->xRead(opened, header, sizeof(header), 0) != SQLITE_OK)
		return false;
	return status.st_size < (int64_t)(header_word(header, OFFSET_PAGE_SIZE) >> 16) *
					header_word(header, OFFSET_PAGE_COUNT);
}

/* The lock of the transaction keeps a recorder from growing the file meanwhile. */
static void read_first(struct database *db, const char *file)
{
	const int status = sqlite3_exec(db->handle, "BEGIN; SELECT 1 FROM sqlite_master LIMIT 1",
					NULL, NULL, NULL);

	if (status == SQLITE_READONLY_ROLLBACK && !db->writable)
		db->err = -EAGAIN;
	else if ((status == SQLITE_OK || status == SQLITE_CORRUPT) && is_truncated(db, file))
		db->err = refuse_truncated(db->path);
	check(db, status);
}

int database_open(struct database *db, const char *file)
{
	const int flags = db->writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;

	check(db, sqlite3_open_v2(file, &db->handle, flags | SQLITE_OPEN_NOFOLLOW, NULL));
	if (!db->err) {
		sqlite3_extended_result_codes(db->handle, 1);
		sqlite3_busy_timeout(db->handle, db->writable ? WRITER_WAIT_MS : READER_WAIT_MS);
		distrust(db);
	}
	if (!db->err)
		read_first(db, file);
	if (!db->err && !db->writable) {
		limit_work(db, file);
		refuse_computed_columns(db);
	}
	return database_end(db);
}

void database_close(struct database *db)
{
	sqlite3_close(MOVE(db->handle));
}

void database_begin(struct database *db)
{
	db->steps = 0;
	database_run(db, db->writable ? "BEGIN IMMEDIATE" : "BEGIN");
}

static bool in_transaction(const struct database *db)
{
	return db->handle && !sqlite3_get_autocommit(db->handle);
}

int database_end(struct database *db)
{
	int err;

	if (in_transaction(db))
		database_run(db, "COMMIT");
	if (in_transaction(db))
		sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
	err = db->err;
	db->err = 0;
	return err;
}

sqlite3_stmt *database_prepare_built(struct database *db, sqlite3_str *sql)
{
	char *text = sqlite3_str_finish(sql);
	sqlite3_stmt *statement = NULL;

	if (!text)
		database_no_memory(db);
	if (!db->err)
		check(db, sqlite3_prepare_v2(db->handle, text, -1, &statement, NULL));
	sqlite3_free(text);
	return statement;
}

/* Prepares the variable arguments of the function that it is used in. */
#define PREPARE_ARGUMENTS(db, format)                                                              \
	({                                                                                         \
		sqlite3_str *sql = sqlite3_str_new(NULL);                                          \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		sqlite3_str_vappendf(sql, format, args);                                           \
		va_end(args);                                                                      \
		database_prepare_built(db, sql);                                                   \
	})

sqlite3_stmt *database_prepare(struct database *db, const char *format, ...)
{
	return PREPARE_ARGUMENTS(db, format);
}

void database_run(struct database *db, const char *format, ...)
{
	AUTO(statement_close) sqlite3_stmt *statement = PREPARE_ARGUMENTS(db, format);

	database_step(db, statement);
}

int64_t database_integer(struct database *db, const char *format, ...)
{
	AUTO(statement_close) sqlite3_stmt *statement = PREPARE_ARGUMENTS(db, format);

	return database_step(db, statement) ? sqlite3_column_int64(statement, 0) : 0;
}

bool database_step(struct database *db, sqlite3_stmt *statement)
{
	const int status = db->err ? SQLITE_DONE : sqlite3_step(statement);

	check(db, status);
	if (status != SQLITE_ROW)
		sqlite3_reset(statement);
	return status == SQLITE_ROW;
}

void statement_close(sqlite3_stmt **statement)
{
	sqlite3_finalize(MOVE(*statement));
}

int64_t database_bytes(struct database *db)
{
	return database_integer(db, "PRAGMA page_count") * database_integer(db, "PRAGMA page_size");
}
