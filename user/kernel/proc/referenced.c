// SPDX-License-Identifier: MIT
/* Clears accessed bits through /proc. */
#include "kernel/proc/referenced.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/thread.h"
#include "kernel/proc/textfile.h"
#include "machine/geometry.h"

#define PAGEMAP_SOFT_DIRTY (1ULL << 55)
#define CLEAR_ALL_ACCESSED "1"
#define CLEAR_SOFT_DIRTY "4"

bool referenced_can_flush(void)
{
	AUTO(fd_close) int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	/* Writing to the stack has just made its page soft-dirty, if any page can be. */
	uint64_t entry = PAGEMAP_SOFT_DIRTY;

	return pread(pagemap, &entry, sizeof(entry),
		     (off_t)((uintptr_t)&entry / PAGE_BYTES * sizeof(entry))) == sizeof(entry) &&
	       !(entry & PAGEMAP_SOFT_DIRTY);
}

static int clear_through(const char *threads, const char *thread, bool flush)
{
	AUTO(fd_close) int fd = -1;
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/%s/clear_refs", threads, thread);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || write(fd, CLEAR_ALL_ACCESSED, 1) < 0 ||
	    (flush && write(fd, CLEAR_SOFT_DIRTY, 1) < 0))
		return errno == ENOENT && textfile_number("%s/%s/statm", threads, thread) <= 0 ?
			       -ESRCH :
			       -errno;
	return 0;
}

static int clear_process(int64_t pid, bool flush)
{
	AUTO(directory_close) DIR *listing = NULL;
	const struct dirent *thread;
	char threads[64];
	int err = -ESRCH;

	(void)snprintf(threads, sizeof(threads), "/proc/%" PRId64 "/task", pid);
	listing = opendir(threads);
	if (!listing)
		return errno == ENOENT ? -ESRCH : -errno;
	/* A leader that has ended takes the write, and does nothing. */
	while (err == -ESRCH && (thread = readdir(listing)))
		if (thread->d_name[0] != '.' &&
		    textfile_number("%s/%s/statm", threads, thread->d_name) > 0)
			err = clear_through(threads, thread->d_name, flush);
	return err;
}

struct clearing {
	int64_t pid;
	bool flush;
	int err;
};

static void *run_clearing(void *context)
{
	struct clearing *clearing = context;

	clearing->err = clear_process(clearing->pid, clearing->flush);
	return NULL;
}

/* The write waits for the process's mmap lock, and only a fatal signal ends that wait. */
int referenced_clear(int64_t pid, bool flush)
{
	const struct timespec deadline =
		clock_timespec(clock_now_ns(CLOCK_MONOTONIC) + REFERENCED_PATIENCE_S * NS_PER_S);
	struct clearing *clearing = malloc(sizeof(*clearing));
	pthread_t thread;
	int err;

	if (!clearing)
		return -ENOMEM;
	*clearing = (struct clearing){ .pid = pid, .flush = flush };
	err = thread_start(&thread, run_clearing, clearing);
	if (!err && pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline)) {
		pthread_detach(thread); /* it keeps `clearing`, and ends with the program */
		return -ETIMEDOUT;
	}
	err = err ?: clearing->err;
	free(clearing);
	return err;
}
