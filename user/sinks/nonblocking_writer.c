// SPDX-License-Identifier: MIT
/* Writing without blocking to pipes, terminals and sockets, and plainly to files. */
#include "sinks/nonblocking_writer.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/minmax.h"

/* A pipe tells when it has room for a page, but not when it has room for a block. */
#define PIPE_RETRY_MS 20

struct nonblocking_writer {
	const char *name;
	int fd;
	mode_t mode;
	const char *block;
	size_t start, end;
	bool torn;
};

int nonblocking_writer_open(int fd, const char *name, struct nonblocking_writer **out)
{
	AUTO(nonblocking_writer_close)
	struct nonblocking_writer *writer = calloc(1, sizeof(*writer));
	struct stat status;
	char path[32];

	if (!writer)
		return log_errno(-ENOMEM, "cannot write %s", name);
	*writer = (struct nonblocking_writer){ .name = name, .fd = -1 };
	if (fstat(fd, &status))
		return log_errno(-errno, "cannot write %s", name);
	if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return log_errno(-EBADF, "cannot write %s", name);
	writer->mode = status.st_mode;
	/* Opening it anew gives flags of our own. A terminal's master would become another one. */
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (S_ISFIFO(writer->mode) || (isatty(fd) && ioctl(fd, TIOCGPTN, &(unsigned int){ 0 })))
		writer->fd = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (writer->fd < 0)
		writer->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (writer->fd < 0)
		return log_errno(-errno, "cannot write %s", name);
	*out = MOVE(writer);
	return 0;
}

void nonblocking_writer_close(struct nonblocking_writer **variable)
{
	if (!*variable)
		return;
	fd_close(&(*variable)->fd);
	memory_free(variable);
}

bool nonblocking_writer_is_busy(const struct nonblocking_writer *writer)
{
	return writer->block;
}

bool nonblocking_writer_is_torn(const struct nonblocking_writer *writer)
{
	return writer->torn;
}

void nonblocking_writer_put(struct nonblocking_writer *writer, const char *block, size_t bytes)
{
	writer->block = block;
	writer->start = 0;
	writer->end = bytes;
}

static bool awaits_room(const struct nonblocking_writer *writer)
{
	return writer->block && !writer->torn && S_ISFIFO(writer->mode);
}

struct pollfd nonblocking_writer_pollfd(const struct nonblocking_writer *writer, int *timeout_ms)
{
	*timeout_ms = awaits_room(writer) ? PIPE_RETRY_MS : -1;
	return (struct pollfd){ writer->fd, writer->block && !awaits_room(writer) ? POLLOUT : 0,
				0 };
}

/* A pipe counts pages, and those in use may be half empty. One that cannot grow must be empty. */
static bool pipe_has_room(int fd, size_t bytes)
{
	const size_t need = roundup(bytes, PIPE_BUF);
	int queued = 0, capacity = fcntl(fd, F_GETPIPE_SZ);

	if (capacity >= 0 && (size_t)capacity < need && need <= INT_MAX)
		capacity = fcntl(fd, F_SETPIPE_SZ, (int)need);
	if (ioctl(fd, FIONREAD, &queued) || !queued)
		return true;
	return capacity > 0 &&
	       2 * (roundup((size_t)queued, PIPE_BUF) + PIPE_BUF) + need <= (size_t)capacity;
}

int nonblocking_writer_flush(struct nonblocking_writer *writer, short revents)
{
	if (revents & (POLLERR | POLLHUP))
		return -EPIPE;
	if (awaits_room(writer) && !pipe_has_room(writer->fd, writer->end - writer->start))
		return 0;
	while (writer->start < writer->end) {
		const char *data = writer->block + writer->start;
		const size_t bytes = writer->end - writer->start;
		const ssize_t written = S_ISSOCK(writer->mode) ?
						send(writer->fd, data, bytes, MSG_DONTWAIT) :
						write(writer->fd, data, bytes);

		if (written < 0 && (errno == EAGAIN || errno == EINTR))
			return 0;
		if (written < 0 && (errno == EPIPE || errno == ECONNRESET))
			return -EPIPE;
		if (written < 0) {
			log_cause(-errno, "cannot write %s", writer->name);
			return -EIO;
		}
		writer->start += written;
		writer->torn = true;
	}
	writer->block = NULL;
	writer->torn = false;
	return 0;
}
