// SPDX-License-Identifier: MIT
/* Workloads that keep memory without mapping it. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "workload.h"

#define PIPE_BYTES ((size_t)1 << 20)
#define THREAD_STACK_BYTES ((size_t)32 << 10)

static void fill(int fd, size_t bytes)
{
	static char block[64 << 10];

	workload_check(fd >= 0, "open");
	memset(block, 1, sizeof(block));
	for (size_t done = 0; done < bytes;) {
		ssize_t written = write(
			fd, block, bytes - done < sizeof(block) ? bytes - done : sizeof(block));

		workload_check(written > 0, "write");
		done += written;
	}
}

static int create(const char *path)
{
	return open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
}

/* memfd BYTES NAME */
WORKLOAD(memfd)
{
	int fd = memfd_create(argv[1], 0);

	fill(fd, workload_number(argv[0]));
	workload_note("fd", fd);
	workload_pause();
}

/* memfd_mapped BYTES: only a mapping of its first page keeps it. */
WORKLOAD(memfd_mapped)
{
	int fd = memfd_create("mapped-only", 0);

	fill(fd, workload_number(argv[0]));
	workload_map(PAGE_BYTES, MAP_SHARED, fd);
	close(fd);
	workload_pause();
}

/* deleted BYTES PATH */
WORKLOAD(deleted)
{
	int fd = create(argv[1]);

	fill(fd, workload_number(argv[0]));
	workload_check(!fsync(fd) && !unlink(argv[1]), "unlink");
	workload_note("fd", fd);
	workload_pause();
}

/* relinked BYTES OLD NEW: open by a name that is gone, while a hard link lives on. */
WORKLOAD(relinked)
{
	int fd = create(argv[1]);

	fill(fd, workload_number(argv[0]));
	workload_check(!link(argv[1], argv[2]) && !unlink(argv[1]), "link");
	workload_pause();
}

/* private_tmpfs BYTES FOLDER FILES: closed files on a tmpfs that only this process sees. */
WORKLOAD(private_tmpfs)
{
	size_t files = workload_number(argv[2]);

	workload_check(!unshare(CLONE_NEWNS) &&
			       !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
			       !mount("none", argv[1], "tmpfs", 0, NULL) && !chdir(argv[1]),
		       "mount");
	for (size_t i = 0; i < files; i++) {
		char name[32];
		int fd;

		(void)snprintf(name, sizeof(name), "file-%zu", i);
		fd = create(name);
		fill(fd, workload_number(argv[0]) / files);
		close(fd);
	}
	workload_pause();
}

/* sysv BYTES KEY */
WORKLOAD(sysv)
{
	size_t bytes = workload_number(argv[0]);
	char *region;

	workload_check(!unshare(CLONE_NEWIPC), "unshare");
	region = shmat(shmget((key_t)workload_number(argv[1]), bytes, IPC_CREAT | 0600), NULL, 0);
	workload_check((intptr_t)region != -1, "shmat");
	workload_touch(region, bytes);
	workload_check(!shmdt(region), "shmdt");
	workload_pause();
}

/* sysv_removed BYTES: removed, and attached with none of its pages mapped. */
WORKLOAD(sysv_removed)
{
	size_t bytes = workload_number(argv[0]);
	char *region;
	int id;

	workload_check(!unshare(CLONE_NEWIPC), "unshare");
	id = shmget(IPC_PRIVATE, bytes, 0600);
	region = shmat(id, NULL, 0);
	workload_check((intptr_t)region != -1 && !shmctl(id, IPC_RMID, NULL), "shmat");
	workload_touch(region, bytes);
	workload_check(!madvise(region, bytes, MADV_DONTNEED), "madvise");
	workload_pause();
}

static int large_pipe(void)
{
	int ends[2];

	workload_check(!pipe(ends) && fcntl(ends[1], F_SETPIPE_SZ, PIPE_BYTES) >= 0, "pipe");
	return ends[1];
}

/* pipes BYTES */
WORKLOAD(pipes)
{
	for (size_t done = 0; done < workload_number(argv[0]); done += PIPE_BYTES)
		fill(large_pipe(), PIPE_BYTES);
	workload_pause();
}

/* spliced BYTES: anonymous pages that only pipes keep. */
WORKLOAD(spliced)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map_touched(bytes);

	for (size_t done = 0; done < bytes; done += PIPE_BYTES)
		workload_check(vmsplice(large_pipe(), &(struct iovec){ region + done, PIPE_BYTES },
					1, 0) == (ssize_t)PIPE_BYTES,
			       "vmsplice");
	munmap(region, bytes);
	workload_pause();
}

/* thptail BYTES CHILDREN: keeps the first 4 KiB of each huge page. */
WORKLOAD(thptail)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map(bytes, MAP_PRIVATE, -1);

	if (madvise(region, bytes, MADV_HUGEPAGE))
		workload_unsupported("transparent huge pages");
	workload_touch(region, bytes);
	for (size_t done = 0; done < bytes; done += HUGE_PAGE_BYTES)
		munmap(region + done + PAGE_BYTES, HUGE_PAGE_BYTES - PAGE_BYTES);
	for (size_t i = 0; i < workload_number(argv[1]); i++)
		workload_fork(NULL, region, bytes);
	workload_pause();
}

/* dentries COUNT FOLDER */
WORKLOAD(dentries)
{
	workload_check(!chdir(argv[1]), "chdir");
	for (size_t i = 0; i < workload_number(argv[0]); i++) {
		char name[32];

		(void)snprintf(name, sizeof(name), "missing-%zu", i);
		workload_check(access(name, F_OK), "a name exists");
	}
	workload_pause();
}

static void *idle(void *unused)
{
	for (;;)
		pause();
	return unused;
}

/* threads COUNT */
WORKLOAD(threads)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	/* arm64's least is larger. The default of 8 MiB would be filled with huge pages. */
	workload_check(!pthread_attr_setstacksize(
			       &attributes, MAX(THREAD_STACK_BYTES, (size_t)PTHREAD_STACK_MIN)),
		       "pthread_attr_setstacksize");
	for (size_t i = 0; i < workload_number(argv[0]); i++)
		workload_check(!pthread_create(&thread, &attributes, idle, NULL), "pthread_create");
	workload_pause();
}
