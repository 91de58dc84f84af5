// SPDX-License-Identifier: MIT
/* Known numbers of events for the tracers. Each frees what it took at its second step. */
#include "workload.h"

#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PIPE_BYTES ((size_t)1 << 20)
#define FIRST_FREE_FD 3

/* With the kernel's 48-byte header, a message fills an object of 1 KiB. */
#define MESSAGE_OBJECT_BYTES 1024
#define MESSAGE_BYTES (MESSAGE_OBJECT_BYTES - 48)
#define QUEUE_MESSAGES 16

static void raise_limit(int resource, size_t needed)
{
	struct rlimit limit;

	workload_check(getrlimit(resource, &limit) == 0, "getrlimit");
	if (limit.rlim_cur >= needed)
		return;
	limit.rlim_cur = needed;
	if (limit.rlim_max < needed)
		limit.rlim_max = needed;
	if (setrlimit(resource, &limit) != 0)
		workload_unsupported("a high enough resource limit");
}

/* traced_pipes BYTES */
WORKLOAD(traced_pipes)
{
	static const char page[PAGE_BYTES];
	int ends[2] = { -1, -1 };

	for (size_t done = 0; done < workload_number(argv[0]); done += PAGE_BYTES) {
		if (done % PIPE_BYTES == 0) {
			workload_check(pipe(ends) == 0, "pipe");
			workload_check(fcntl(ends[1], F_SETPIPE_SZ, PIPE_BYTES) > 0,
				       "F_SETPIPE_SZ");
		}
		workload_check(write(ends[1], page, sizeof(page)) == sizeof(page), "write");
	}
	workload_pause();
	closefrom(FIRST_FREE_FD);
}

/* traced_messages BYTES: slab, freed with an event for each object. */
WORKLOAD(traced_messages)
{
	static const struct {
		long type;
		char text[MESSAGE_BYTES];
	} message = { .type = 1 };
	size_t queues = workload_number(argv[0]) / MESSAGE_OBJECT_BYTES / QUEUE_MESSAGES;

	workload_check(unshare(CLONE_NEWIPC) == 0, "unshare");
	for (size_t key = 1; key <= queues; key++) {
		int queue = msgget((key_t)key, IPC_CREAT | 0600);

		for (int i = 0; i < QUEUE_MESSAGES; i++)
			workload_check(msgsnd(queue, &message, MESSAGE_BYTES, IPC_NOWAIT) == 0,
				       "msgsnd");
	}
	workload_pause();
	for (size_t key = 1; key <= queues; key++)
		workload_check(msgctl(msgget((key_t)key, 0), IPC_RMID, NULL) == 0, "IPC_RMID");
}

/* traced_timers COUNT: slab that recent kernels free with kfree_rcu(), which fires no event. */
WORKLOAD(traced_timers)
{
	struct sigevent silent = { .sigev_notify = SIGEV_NONE };
	size_t count = workload_number(argv[0]);
	int id;

	raise_limit(RLIMIT_SIGPENDING, 2 * count);
	for (size_t i = 0; i < count; i++)
		workload_check(syscall(SYS_timer_create, CLOCK_MONOTONIC, &silent, &id) == 0,
			       "timer_create");
	workload_pause();
	for (size_t i = 0; i < count; i++) /* ids count from 0 */
		workload_check(syscall(SYS_timer_delete, i) == 0, "timer_delete");
}

/* traced_split BYTES: huge pages that are split, and freed in two halves. */
WORKLOAD(traced_split)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);

	if (madvise(region, bytes, MADV_HUGEPAGE) != 0)
		workload_unsupported("transparent huge pages");
	workload_touch(region, bytes);
	workload_check(madvise(region, bytes, MADV_NOHUGEPAGE) == 0, "MADV_NOHUGEPAGE");
	for (char *huge = region; huge < region + bytes; huge += HUGE_PAGE_BYTES) {
		/* Advice on a part of a huge page splits it. */
		workload_check(madvise(huge, PAGE_BYTES, MADV_COLD) == 0, "MADV_COLD");
		workload_check(munmap(huge, HUGE_PAGE_BYTES / 2) == 0, "munmap");
	}
	workload_pause();
	workload_check(munmap(region, bytes) == 0, "munmap");
}

/* traced_mmaps COUNT BYTES: COUNT mappings of BYTES, each then replaced with MAP_FIXED. */
WORKLOAD(traced_mmaps)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	size_t count = workload_number(argv[0]), bytes = workload_number(argv[1]);
	void **previous = NULL;

	for (size_t i = 0; i < count; i++) {
		void **mapping = mmap(NULL, bytes, PROT_NONE, flags, -1, 0);

		workload_check(mapping != MAP_FAILED, "mmap");
		workload_check(mmap(mapping, bytes, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1,
				    0) == mapping,
			       "MAP_FIXED");
		*mapping = previous;
		previous = mapping;
	}
	workload_pause();
	while (previous) {
		void **mapping = previous;

		previous = *mapping;
		workload_check(munmap(mapping, bytes) == 0, "munmap");
	}
}

/*
 * traced_connections COUNT: loopback connections that nobody accepts. The server's end of each is
 * allocated in a software interrupt, while this process runs.
 */
WORKLOAD(traced_connections)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	size_t count = workload_number(argv[0]);
	socklen_t length = sizeof(address);
	int server;

	raise_limit(RLIMIT_NOFILE, 2 * count);
	workload_check(unshare(CLONE_NEWNET) == 0, "unshare");
	server = socket(AF_INET, SOCK_STREAM, 0);
	workload_check(ioctl(server, SIOCSIFFLAGS, &loopback) == 0, "SIOCSIFFLAGS");
	workload_check(bind(server, (void *)&address, length) == 0, "bind");
	workload_check(getsockname(server, (void *)&address, &length) == 0, "getsockname");
	workload_check(listen(server, (int)count) == 0, "listen");
	for (size_t i = 0; i < count; i++)
		workload_check(connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, length) ==
				       0,
			       "connect");
	workload_pause();
	closefrom(FIRST_FREE_FD);
}

/* traced_children COUNT BYTES: children, one after another, that each leave BYTES in a file. */
WORKLOAD(traced_children)
{
	off_t bytes = (off_t)workload_number(argv[1]);
	int file = memfd_create("left", 0), status;
	pid_t child = 0;

	workload_check(file >= 0, "memfd_create");
	for (off_t i = 0; i < (off_t)workload_number(argv[0]); i++) {
		child = fork();
		if (child == 0)
			_exit(fallocate(file, 0, i * bytes, bytes) != 0);
		workload_check(waitpid(child, &status, 0) == child && status == 0, "a child");
	}
	workload_note("ended", child);
	workload_pause();
	close(file);
}
