// SPDX-License-Identifier: MIT
/*
 * The recorder's side of a recording: taking the file, and keeping it within bounds. It uses a
 * rollback journal, not a write-ahead log, so that the one file is whole between two writes and
 * a reader has nothing to create beside it.
 */
#include "store/recording.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "model/trim.h"
#include "store/field.h"
#include "store/insert.h"
#include "store/schema.h"
#include "store/select.h"

/* Small, since each of some twenty tables takes a page at least. */
#define PAGE_BYTES 1024
#define CACHE_KIB 1024
#define WHOLLY_CHECKED_BYTES (4 << 20)

/* Snapshots removed in one transaction, which bounds the journal and the wait of readers. */
#define PRUNE_BATCH 32

struct recording {
	char *path;
	int fd; /* holds the lock against other recorders */
	struct database db;
	bool said_too_small;
};

/* On a byte that SQLite does not lock, and tied to the file descriptor, so that it ends with us. */
static int lock(const struct recording *recording)
{
	struct flock first_byte = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1 };

	if (fcntl(recording->fd, F_OFD_SETLK, &first_byte) == 0)
		return 0;
	if (errno == EAGAIN || errno == EACCES)
		return log_error(-EBUSY, "another recorder is already writing %s", recording->path);
	return log_errno(-errno, "cannot lock %s", recording->path);
}

static bool could_be_planted(const char *file, const struct stat *status)
{
	AUTO(memory_free) char *copy = strdup(file);
	struct stat folder;

	return status->st_uid != geteuid() &&
	       (!copy || stat(dirname(copy), &folder) || folder.st_mode & S_IWOTH);
}

static int check_file(const struct recording *recording, const char *file)
{
	unsigned char header[DATABASE_HEADER_BYTES];
	const char *path = recording->path;
	struct stat status, named;
	ssize_t bytes;

	if (fstat(recording->fd, &status) || lstat(file, &named))
		return log_errno(-errno, "cannot examine %s", path);
	if (!S_ISREG(status.st_mode) || status.st_dev != named.st_dev ||
	    status.st_ino != named.st_ino)
		return log_error(-EINVAL, "%s is not a regular file", path);
	if (could_be_planted(file, &status))
		return log_error(-EPERM, "%s belongs to another user, in a folder open to all",
				 path);
	bytes = pread(recording->fd, header, sizeof(header), 0);
	if (bytes < 0)
		return log_errno(-errno, "cannot read %s", path);
	if (bytes)
		return database_check_header(path, header, bytes);
	/* File systems without modes refuse this, and have nothing to protect. */
	(void)fchmod(recording->fd, status.st_mode & S_IRWXU);
	return 0;
}

static int check_snapshot(struct database *db, const char *which)
{
	const int64_t id = database_integer(db, "SELECT %s(snapshot) FROM stored_snapshots", which);
	AUTO(snapshot_free) struct snapshot *snapshot = snapshot_new();

	if (!snapshot)
		database_no_memory(db);
	return snapshot && id && !db->err ? select_snapshot(db, id, UINT_MAX, snapshot) : 0;
}

/*
 * Writing into a damaged file would spread the damage. Of a large file, only the two ends are read:
 * snapshots are added at one, and removed at the other.
 */
static int check_integrity(struct database *db)
{
	AUTO(statement_close) sqlite3_stmt *check = NULL;

	database_run(db, "PRAGMA cell_size_check = ON");
	if (database_bytes(db) > WHOLLY_CHECKED_BYTES)
		return check_snapshot(db, "min") ?: check_snapshot(db, "max");
	check = database_prepare(db, "PRAGMA quick_check(1)");
	if (database_step(db, check) &&
	    sqlite3_stricmp((const char *)sqlite3_column_text(check, 0), "ok") != 0)
		database_damaged(db, "it fails SQLite's integrity check");
	return 0;
}

static int prepare_tables(struct database *db)
{
	const bool is_new = !database_bytes(db);
	int err = 0;

	database_run(db, "PRAGMA cache_size = -%d", CACHE_KIB);
	database_run(db, "PRAGMA secure_delete = OFF");
	database_run(db, "PRAGMA temp_store = MEMORY");
	if (is_new)
		database_run(db, "PRAGMA page_size = %d", PAGE_BYTES);
	else
		err = check_integrity(db);
	if (err)
		return err;
	database_run(db, "PRAGMA journal_mode = DELETE");
	/* Not IMMEDIATE, which would make the first page before auto_vacuum can be set in it. */
	database_run(db, "BEGIN");
	if (is_new) {
		database_run(db, "PRAGMA auto_vacuum = FULL");
		schema_create(db);
	} else {
		schema_upgrade(db);
	}
	return database_end(db);
}

static int take_file(struct recording *recording)
{
	const char *path = recording->path;
	AUTO(memory_free) char *file = NULL;
	int err;

	recording->fd =
		open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
		     S_IRUSR | S_IWUSR);
	if (recording->fd < 0 && errno == ELOOP)
		return log_error(-ELOOP, "%s is a symbolic link; name the file itself", path);
	if (recording->fd >= 0)
		file = realpath(path, NULL);
	if (!file)
		return log_errno(-errno, "cannot open %s", path);
	err = lock(recording);
	if (!err)
		err = check_file(recording, file);
	if (!err)
		err = database_open(&recording->db, file);
	return err ? err : prepare_tables(&recording->db);
}

/* In this order: closing any file descriptor of the file drops SQLite's locks. */
static void release_file(struct recording *recording)
{
	database_close(&recording->db);
	fd_close(&recording->fd);
}

static bool was_emptied(const struct recording *recording)
{
	struct stat status;

	return !fstat(recording->fd, &status) && !status.st_size;
}

/* Starts a new recording if the old one was moved, deleted or truncated, as log rotation does. */
static int keep_file(struct recording *recording)
{
	int moved = !recording->db.handle, err;

	if (!moved)
		sqlite3_file_control(recording->db.handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
	if (!moved && !was_emptied(recording))
		return 0;
	release_file(recording);
	err = take_file(recording);
	if (err)
		release_file(recording);
	return err;
}

int recording_open(const char *path, struct recording **out)
{
	AUTO(recording_close) struct recording *recording = calloc(1, sizeof(*recording));
	int err;

	if (recording) {
		recording->fd = -1;
		recording->path = strdup(path);
	}
	if (!recording || !recording->path)
		return log_errno(-ENOMEM, "cannot open %s", path);
	recording->db = (struct database){ .path = recording->path, .writable = true };
	err = keep_file(recording);
	if (!err)
		*out = MOVE(recording);
	return err;
}

void recording_close(struct recording **recording)
{
	if (!*recording)
		return;
	release_file(*recording);
	free((*recording)->path);
	memory_free(recording);
}

int recording_append(struct recording *recording, const struct snapshot *snapshot, bool full)
{
	AUTO(trim_release) struct trim trim = { 0 };
	struct database *db = &recording->db;
	int err = keep_file(recording);

	if (err)
		return err;
	if (!full && snapshot_trim(snapshot, &trim))
		database_no_memory(db);
	database_begin(db);
	insert_snapshot(db, full ? snapshot : &trim.snapshot);
	return database_end(db);
}

/*
 * The last of the old snapshots at the start of the file. One that is dated after the newest was
 * taken before the clock was set back, and does not keep those that follow it.
 */
static int64_t last_expired(struct database *db, long long before_ns, long long newest)
{
	return database_integer(
		db,
		"SELECT max(snapshot) FROM stored_snapshots WHERE time_ns < %lld AND snapshot < "
		"coalesce((SELECT min(snapshot) FROM stored_snapshots WHERE time_ns BETWEEN %lld "
		"AND (SELECT time_ns FROM stored_snapshots WHERE snapshot = %lld)), %lld)",
		before_ns, before_ns, newest, newest);
}

/* Removes some of what must go, in one transaction. Returns 1 if it did, 0, or an error. */
static int prune_some(struct database *db, int64_t before_ns, int64_t max_bytes)
{
	int64_t oldest, newest, bytes, through = 0;
	bool removes;

	database_begin(db);
	oldest = database_integer(db, "SELECT min(snapshot) FROM stored_snapshots");
	newest = database_integer(db, "SELECT max(snapshot) FROM stored_snapshots");
	bytes = database_bytes(db);
	if (oldest < 0 || newest > FIELD_MAX)
		database_damaged(db, "a snapshot has an impossible number");
	if (db->err)
		return database_end(db);
	if (before_ns > 0)
		through = last_expired(db, before_ns, newest);
	/* Snapshots differ in size, so a batch covers only a small part of the excess. */
	if (!through && max_bytes && bytes > max_bytes)
		through = oldest +
			  (bytes - max_bytes) / (bytes / (newest - oldest + 1) + 1) / PRUNE_BATCH;
	through = MIN(MIN(through, oldest + PRUNE_BATCH - 1), newest - 1);
	removes = through && through >= oldest;
	if (removes)
		schema_delete_through(db, through);
	return database_end(db) ?: removes;
}

int recording_prune(struct recording *recording, int64_t before_ns, int64_t max_bytes)
{
	struct stat status;
	int result = keep_file(recording);

	if (result || (!before_ns && !max_bytes))
		return result;
	do
		result = prune_some(&recording->db, before_ns, max_bytes);
	while (result > 0);
	if (!result && max_bytes && !recording->said_too_small && !fstat(recording->fd, &status) &&
	    status.st_size > max_bytes) {
		log_message("%s needs %s for the last snapshot alone, which is kept",
			    recording->path, text_size(status.st_size).text);
		recording->said_too_small = true;
	}
	return result;
}

int64_t recording_memory_bytes(const struct recording *recording)
{
	return (int64_t)sizeof(*recording) + sqlite3_memory_used();
}
