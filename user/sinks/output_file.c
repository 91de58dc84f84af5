// SPDX-License-Identifier: MIT
/* Output to file descriptors, devices and atomically replaced files. */
#include "sinks/output_file.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "base/quantity.h"

struct output_file {
	const char *name;
	FILE *stream;
	struct written_file file;
	char *target;	 /* the file to replace; NULL when writing in place */
	char *temporary; /* exists until it is renamed to `target` */
};

/*
 * The open file descriptor that a path stands for, or -1. Opening such a path anew would lose the
 * shell's >> and fail on a socket.
 */
static int named_descriptor(const char *path)
{
	static const char *const folders[] = { "/dev/fd/", "/proc/self/fd/" };
	int64_t fd;

	if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return STDOUT_FILENO;
	if (strcmp(path, "/dev/stderr") == 0)
		return STDERR_FILENO;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (strncmp(path, folders[i], strlen(folders[i])) == 0 &&
		    !quantity_parse_count(path + strlen(folders[i]), &fd) && fd <= INT_MAX)
			return (int)fd;
	return -1;
}

static const char *display_name(const char *path)
{
	return !path || strcmp(path, "-") == 0 ? "standard output" : path;
}

/* Always a plain failure: a file system's EOPNOTSUPP must not pass for a missing kernel feature. */
static int fail(int err, const char *name)
{
	log_cause(err, "cannot write %s", name);
	return -EIO;
}

static int probe(const char *path)
{
	AUTO(memory_free) char *copy = NULL;
	const int fd = named_descriptor(path);
	struct stat status;

	if (fd >= 0)
		return fstat(fd, &status) ? -errno : 0;
	if (stat(path, &status) == 0) {
		if (S_ISDIR(status.st_mode))
			return -EISDIR;
		return eaccess(path, W_OK) ? -errno : 0;
	}
	if (errno != ENOENT || path[strlen(path) - 1] == '/')
		return -errno;
	copy = strdup(path);
	if (!copy)
		return -ENOMEM;
	return eaccess(dirname(copy), W_OK | X_OK) ? -errno : 0;
}

int output_file_check(const char *path)
{
	int err = probe(path);

	return err ? fail(err, display_name(path)) : 0;
}

/* mkostemp() makes it private. */
static int create_temporary(struct output_file *output)
{
	const char *slash = strrchr(output->target, '/');
	AUTO(memory_free) char *pattern = NULL;

	if (asprintf(&pattern, "%.*s.memacct-XXXXXX", slash ? (int)(slash + 1 - output->target) : 0,
		     output->target) < 0) {
		pattern = NULL;
		return -ENOMEM;
	}
	output->file.fd = mkostemp(pattern, O_CLOEXEC);
	if (output->file.fd < 0)
		return -errno;
	output->temporary = MOVE(pattern);
	return 0;
}

static int open_path(struct output_file *output, const char *path)
{
	struct stat old;
	bool exists;
	int err;

	/* The kernel follows the links here, so its rules against planted ones apply. */
	exists = stat(path, &old) == 0;
	if (!exists && errno != ENOENT)
		return -errno;
	if (exists && !S_ISREG(old.st_mode)) {
		output->file.fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
		return output->file.fd < 0 ? -errno : 0;
	}
	output->target = exists ? realpath(path, NULL) : strdup(path);
	if (!output->target)
		return -errno;
	err = create_temporary(output);
	if (err || !exists)
		return err;
	/* The old permissions are safe only with the old owner and group; else it stays private. */
	if (fchown(output->file.fd, old.st_uid, old.st_gid) == 0)
		(void)fchmod(output->file.fd, old.st_mode & ACCESSPERMS);
	return 0;
}

/* stdio remembers that a write failed but not why, and a closed pipe is not a failure. */
static ssize_t write_stream(void *cookie, const char *data, size_t bytes)
{
	struct written_file *file = cookie;

	for (size_t done = 0; done < bytes && !file->err;) {
		ssize_t written = write(file->fd, data + done, bytes - done);

		if (written >= 0)
			done += written;
		else if (errno != EINTR)
			file->err = -errno;
	}
	return file->err ? 0 : (ssize_t)bytes;
}

FILE *written_file_stream(struct written_file *file)
{
	return fopencookie(file, "w", (cookie_io_functions_t){ .write = write_stream });
}

int output_file_open(const char *path, struct output_file **out)
{
	AUTO(output_file_close) struct output_file *output = calloc(1, sizeof(*output));
	const int fd = named_descriptor(path);
	int err;

	if (!output)
		return fail(-ENOMEM, display_name(path));
	output->name = display_name(path);
	output->file.fd = -1;
	if (fd >= 0) {
		output->file.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		err = output->file.fd < 0 ? -errno : 0;
	} else {
		err = open_path(output, path);
	}
	if (!err)
		output->stream = written_file_stream(&output->file);
	if (!output->stream)
		return fail(err ? err : -ENOMEM, output->name);
	*out = MOVE(output);
	return 0;
}

FILE *output_file_stream(const struct output_file *output)
{
	return output->stream;
}

int output_file_fd(const struct output_file *output)
{
	return output->file.fd;
}

int output_file_commit(struct output_file *output)
{
	int err;

	(void)fflush(output->stream);
	err = output->file.err;
	if (!err && output->temporary) {
		if (fsync(output->file.fd) || rename(output->temporary, output->target))
			err = -errno;
		else
			memory_free(&output->temporary);
	}
	return !err || err == -EPIPE ? err : fail(err, output->name);
}

void output_file_close(struct output_file **variable)
{
	struct output_file *output = *variable;

	if (!output)
		return;
	stream_close(&output->stream);
	fd_close(&output->file.fd);
	if (output->temporary)
		(void)unlink(output->temporary);
	free(output->temporary);
	free(output->target);
	memory_free(variable);
}
