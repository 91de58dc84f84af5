/* SPDX-License-Identifier: MIT */
/*
 * A connection to a recording. The first failure is logged and kept in `err`, and every later call
 * does nothing until the transaction ends, so callers need not check each step.
 */
#pragma once

#include <sqlite3.h>
#include <stddef.h>
#include <stdint.h>

#include "base/log.h"

#define RECORDING_APPLICATION_ID 0x6d656d61 /* "mema" */
#define RECORDING_FORMAT 1

#define DATABASE_HEADER_BYTES 100

struct database {
	sqlite3 *handle;
	const char *path; /* for messages */
	bool writable;
	int err;
	int64_t file_bytes; /* when it was opened */
	int64_t steps;	    /* of SQLite's machine, in this transaction */
};

/* Whether the first bytes of a file are SQLite's, even if it is cut short among them. */
bool database_has_magic(const unsigned char *header, size_t bytes);

/* Refuses, before SQLite can touch it, a file that is no recording or has a newer format. */
int database_check_header(const char *path, const unsigned char *header, size_t bytes);

/*
 * Opens `file`, which is absolute and has no symbolic link in it, distrusting its schema. Returns
 * -EAGAIN, unlogged, to a reader if an unfinished write must be rolled back first.
 */
int database_open(struct database *db, const char *file);
void database_close(struct database *db);

/* Ending commits, or rolls back after a failure, and returns and clears `err`. */
void database_begin(struct database *db);
int database_end(struct database *db);

/* Each takes SQLite's printf() formats. */
void database_run(struct database *db, const char *format, ...);
sqlite3_stmt *database_prepare(struct database *db, const char *format, ...);
int64_t database_integer(struct database *db, const char *format, ...);

/* Prepares and frees text that was built piece by piece. */
sqlite3_stmt *database_prepare_built(struct database *db, sqlite3_str *sql);

/* True for each row. After the last, the statement is ready to run again. */
bool database_step(struct database *db, sqlite3_stmt *statement);
void statement_close(sqlite3_stmt **statement);

/* Failures that SQLite does not see. */
void database_damaged(struct database *db, const char *what);
void database_no_memory(struct database *db);

/* Of the file, as the open transaction sees it. */
int64_t database_bytes(struct database *db);
