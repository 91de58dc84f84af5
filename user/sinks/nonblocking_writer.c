// SPDX-License-Identifier: MIT
/* Writing without blocking to pipes, terminals and sockets, and plainly to files. */
#include "sinks/nonblocking_writer.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/log.h"

/* A pipe tells when it has room for a page, but not when it has room for a block. */
#define PIPE_RETRY_MS 20

struct outlet {
	const char *name;
	int fd;
	mode_t mode;
	const char *block;
	size_t start, end;
	bool torn;
};

int outlet_open(int fd, const char *name, struct outlet **out)
{
	AUTO(outlet_close) struct outlet *outlet = calloc(1, sizeof(*outlet));
	struct stat status;
	char path[32];

	if (!outlet)
		return log_errno(-ENOMEM, "cannot write %s", name);
	*outlet = (struct outlet){ .name = name, .fd = -1 };
	if (fstat(fd, &status))
		return log_errno(-errno, "cannot write %s", name);
	if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return log_errno(-EBADF, "cannot write %s", name);
	outlet->mode = status.st_mode;
	/* Opening it anew gives flags of our own. A terminal's master would become another one. */
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (S_ISFIFO(outlet->mode) || (isatty(fd) && ioctl(fd, TIOCGPTN, &(unsigned int){ 0 })))
		outlet->fd = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (outlet->fd < 0)
		outlet->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (outlet->fd < 0)
		return log_errno(-errno, "cannot write %s", name);
	*out = MOVE(outlet);
	return 0;
}

void outlet_close(struct outlet **variable)
{
	if (!*variable)
		return;
	fd_close(&(*variable)->fd);
	memory_free(variable);
}

bool outlet_is_busy(const struct outlet *outlet)
{
	return outlet->block;
}

bool outlet_is_torn(const struct outlet *outlet)
{
	return outlet->torn;
}

void outlet_put(struct outlet *outlet, const char *block, size_t bytes)
{
	outlet->block = block;
	outlet->start = 0;
	outlet->end = bytes;
}

static bool awaits_room(const struct outlet *outlet)
{
	return outlet->block && !outlet->torn && S_ISFIFO(outlet->mode);
}

struct pollfd outlet_pollfd(const struct outlet *outlet, int *timeout_ms)
{
	*timeout_ms = awaits_room(outlet) ? PIPE_RETRY_MS : -1;
	return (struct pollfd){ outlet->fd, outlet->block && !awaits_room(outlet) ? POLLOUT : 0,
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

int outlet_flush(struct outlet *outlet, short revents)
{
	if (revents & (POLLERR | POLLHUP))
		return -EPIPE;
	if (awaits_room(outlet) && !pipe_has_room(outlet->fd, outlet->end - outlet->start))
		return 0;
	while (outlet->start < outlet->end) {
		const char *data = outlet->block + outlet->start;
		const size_t bytes = outlet->end - outlet->start;
		const ssize_t written = S_ISSOCK(outlet->mode) ?
						send(outlet->fd, data, bytes, MSG_DONTWAIT) :
						write(outlet->fd, data, bytes);

		if (written < 0 && (errno == EAGAIN || errno == EINTR))
			return 0;
		if (written < 0 && (errno == EPIPE || errno == ECONNRESET))
			return -EPIPE;
		if (written < 0) {
			log_cause(-errno, "cannot write %s", outlet->name);
			return -EIO;
		}
		outlet->start += written;
		outlet->torn = true;
	}
	outlet->block = NULL;
	outlet->torn = false;
	return 0;
}
