// SPDX-License-Identifier: MIT
/* A recorder that is killed in a write leaves a journal, which only a writer can play back. */
#include "store/private_copy.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/cleanup.h"

/* The database is copied last: a recorder that starts meanwhile repairs it before the journal goes.
 */
static const char *const suffixes[] = { "-journal", "-wal", "", "-shm" };

struct name {
	char text[PATH_MAX + 32];
};

static struct name joined(const char *start, const char *end)
{
	struct name name;

	(void)snprintf(name.text, sizeof(name.text), "%.*s%s", PATH_MAX, start, end);
	return name;
}

static int copy_file(const char *from, const char *to)
{
	AUTO(fd_close) int source = open(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	AUTO(fd_close) int target = -1;
	struct stat status;
	ssize_t copied = 1;

	if (source < 0)
		return errno == ENOENT ? 0 : -errno;
	target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (target < 0 || fstat(source, &status))
		return -errno;
	for (off_t done = 0; done < status.st_size && copied > 0;)
		copied = sendfile(target, source, &done, status.st_size - done);
	return copied < 0 ? -errno : 0;
}

static int settle(const char *path, const char *copy)
{
	AUTO(database_close) struct database db = { .path = path, .writable = true };
	int err = database_open(&db, copy);

	if (err)
		return err;
	database_run(&db, "PRAGMA journal_mode = DELETE");
	return database_end(&db);
}

static int open_copy(struct database *db, const char *file, const char *copy)
{
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(suffixes) && !err; i++)
		err = copy_file(joined(file, suffixes[i]).text, joined(copy, suffixes[i]).text);
	if (err)
		return log_errno(err, "%s has an unfinished write, and cannot be copied to %s",
				 db->path, copy);
	err = settle(db->path, copy);
	return err ? err : database_open(db, copy);
}

int private_copy_open(struct database *db, const char *file)
{
	AUTO(memory_free) char *parent = realpath(secure_getenv("TMPDIR") ?: "/var/tmp", NULL);
	struct name folder = joined(parent ?: "/tmp", "/memacct-XXXXXX"), copy;
	int err;

	if (!mkdtemp(folder.text))
		return log_errno(-errno,
				 "%s has an unfinished write; set TMPDIR to room for a copy",
				 db->path);
	copy = joined(folder.text, "/copy");
	err = open_copy(db, file, copy.text);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		unlink(joined(copy.text, suffixes[i]).text);
	rmdir(folder.text);
	return err;
}
