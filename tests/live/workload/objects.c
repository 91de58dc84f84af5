// SPDX-License-Identifier: MIT
/* Small kernel objects by the thousand. The first argument is how many, and a step lets them go. */
#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FIRST_FD 3
#define INSTANCES 100 /* of epoll or inotify, which all watch the same files */
#define LOCKS_A_FILE 100

static void pause_and_close_all(void)
{
	workload_pause();
	workload_check(close_range(FIRST_FD, ~0U, 0) == 0, "close_range");
}

static const char *new_file(size_t number)
{
	workload_check(mknod(workload_numbered(number), S_IFREG | 0600, 0) == 0, "mknod");
	return workload_numbered(number);
}

WORKLOAD(zombies)
{
	for (size_t i = 0; i < workload_number(argv[0]); i++) {
		const pid_t child = fork();

		workload_check(child >= 0, "fork");
		if (!child)
			_exit(0);
		workload_check(waitid(P_PID, child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT) == 0,
			       "waitid");
	}
	workload_pause();
	while (wait(NULL) > 0)
		continue;
}

/* Mappings that have no pages. */
WORKLOAD(bare_mappings)
{
	const size_t count = workload_number(argv[0]);
	char *region = workload_map(count * PAGE_BYTES, MAP_PRIVATE, -1);

	for (size_t i = 0; i < count; i += 2)
		workload_check(!mprotect(region + i * PAGE_BYTES, PAGE_BYTES, PROT_READ),
			       "mprotect");
	workload_pause();
	workload_check(munmap(region, count * PAGE_BYTES) == 0, "munmap");
}

/* Each has an inode and a file of its own, and no file descriptor. */
WORKLOAD(shared_mappings)
{
	for (size_t i = 0; i < workload_number(argv[0]); i++)
		workload_check(mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1,
				    0) != MAP_FAILED,
			       "mmap");
}

/* One file descriptor with so high a number. */
WORKLOAD(wide_table)
{
	workload_allow_files(workload_number(argv[0]));
	workload_check(dup2(STDIN_FILENO, (int)workload_number(argv[0])) >= 0, "dup2");
}

static int open_one(const char *sort)
{
	int fd;

	if (strcmp(sort, "eventfds") == 0)
		return eventfd(0, 0);
	if (strcmp(sort, "sockets") == 0)
		return socket(AF_INET, SOCK_STREAM, 0);
	if (sort[strlen(sort) - 1] == '/')
		return open(sort, O_TMPFILE | O_RDWR, 0600);
	fd = open(sort, O_RDONLY);
	return fd < 0 || read(fd, &(char){ 0 }, 1) < 0 ? -1 : fd;
}

/*
 * open_files COUNT SORT WORKERS: "eventfds", "sockets", a path to open and read from, or a folder
 * with a last slash for files that have no name.
 */
WORKLOAD(open_files)
{
	workload_allow_files(workload_number(argv[0]));
	for (size_t i = 0; i < workload_number(argv[0]); i++)
		workload_check(open_one(argv[1]) >= 0, argv[1]);
	for (size_t i = 0; i < workload_number(argv[2]); i++)
		workload_fork(NULL, NULL, 0);
	pause_and_close_all();
}

WORKLOAD(epoll_watches)
{
	const size_t files = workload_number(argv[0]) / INSTANCES;

	workload_allow_files(files + INSTANCES);
	for (int i = 0; i < INSTANCES; i++)
		workload_check(epoll_create1(0) == FIRST_FD + i, "epoll_create1");
	for (size_t file = 0; file < files; file++) {
		const int fd = eventfd(0, 0);

		for (int i = 0; i < INSTANCES; i++)
			workload_check(!epoll_ctl(FIRST_FD + i, EPOLL_CTL_ADD, fd,
						  &(struct epoll_event){ .events = EPOLLIN }),
				       "epoll_ctl");
	}
	pause_and_close_all();
}

/* inotify_watches COUNT FOLDER INSTANCES: each instance watches the same new files there. */
WORKLOAD(inotify_watches)
{
	const int instances = (int)workload_number(argv[2]);

	workload_check(chdir(argv[1]) == 0, "chdir");
	for (int i = 0; i < instances; i++)
		workload_check(inotify_init() == FIRST_FD + i, "inotify_init");
	for (size_t file = 0; file * instances < workload_number(argv[0]); file++) {
		const char *name = new_file(file);

		for (int i = 0; i < instances; i++)
			workload_check(inotify_add_watch(FIRST_FD + i, name, IN_MODIFY) >= 0,
				       "watch");
	}
	pause_and_close_all();
}

/* fanotify_marks COUNT FOLDER */
WORKLOAD(fanotify_marks)
{
	const int group = fanotify_init(FAN_CLASS_NOTIF | FAN_UNLIMITED_MARKS, O_RDONLY);

	if (group < 0 && errno == ENOSYS)
		workload_unsupported("fanotify");
	workload_check(group >= 0 && chdir(argv[1]) == 0, "fanotify_init");
	for (size_t i = 0; i < workload_number(argv[0]); i++)
		workload_check(
			!fanotify_mark(group, FAN_MARK_ADD, FAN_MODIFY, AT_FDCWD, new_file(i)),
			"fanotify_mark");
	pause_and_close_all();
}

/* inotify_events COUNT FOLDER: on a tmpfs of its own, about files with long names. */
WORKLOAD(inotify_events)
{
	workload_mount("tmpfs", argv[1], NULL);
	for (int i = 0; i < INSTANCES; i++)
		workload_check(inotify_add_watch(inotify_init(), ".", IN_CREATE) >= 0, "watch");
	for (size_t i = 0; i < workload_number(argv[0]) / INSTANCES; i++) {
		char name[256];

		(void)snprintf(name, sizeof(name), "%0250zu", i);
		workload_check(!mknod(name, S_IFREG, 0) && !unlink(name), "mknod");
	}
	pause_and_close_all();
}

WORKLOAD(file_locks)
{
	const size_t files = workload_number(argv[0]) / LOCKS_A_FILE;

	workload_allow_files(files);
	for (size_t file = 0; file < files; file++) {
		const int fd = memfd_create("locked", 0);

		for (off_t i = 0; i < LOCKS_A_FILE; i++)
			workload_check(!fcntl(fd, F_SETLK,
					      &(struct flock){ .l_type = F_WRLCK,
							       .l_start = 2 * i,
							       .l_len = 1 }),
				       "F_SETLK");
	}
	workload_fork(NULL, NULL, 0); /* has the files open, and none of the locks */
	pause_and_close_all();
}

static void allow_signals(size_t count)
{
	workload_check(!setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 2 * count, 2 * count }),
		       "setrlimit");
}

WORKLOAD(timers)
{
	const int count = (int)workload_number(argv[0]);

	allow_signals(count);
	for (int i = 0; i < count; i++)
		workload_check(!syscall(SYS_timer_create, CLOCK_MONOTONIC, NULL, &(int){ 0 }),
			       "timer_create");
	workload_pause();
	for (int i = 0; i < count; i++)
		workload_check(!syscall(SYS_timer_delete, i), "timer_delete");
}

WORKLOAD(signals)
{
	sigset_t blocked;

	allow_signals(workload_number(argv[0]));
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	for (size_t i = 0; i < workload_number(argv[0]); i++)
		workload_check(!sigqueue(getpid(), SIGRTMIN, (union sigval){ 0 }), "sigqueue");
	workload_pause();
	workload_check(signal(SIGRTMIN, SIG_IGN) != SIG_ERR, "signal");
}

/* empty_files COUNT FOLDER TYPE OPTIONS HOW: on a mount of its own. HOW is "files" or "links". */
WORKLOAD(empty_files)
{
	const size_t count = workload_number(argv[0]);

	workload_mount(argv[2], argv[1], argv[3]);
	new_file(0);
	for (size_t i = 1; i < count; i++)
		if (strcmp(argv[4], "links") == 0)
			workload_check(link("0", workload_numbered(i)) == 0, "link");
		else
			new_file(i);
	workload_pause();
	for (size_t i = 0; i < count; i++)
		workload_check(unlink(workload_numbered(i)) == 0, "unlink");
}

/* tiny_files COUNT FOLDER OPTIONS: of 100 bytes on a tmpfs of its own. A step writes them anew. */
WORKLOAD(tiny_files)
{
	static const char text[100];

	workload_mount("tmpfs", argv[1], argv[2]);
	for (;;) {
		for (size_t i = 0; i < workload_number(argv[0]); i++) {
			const int fd = creat(workload_numbered(i), 0600);

			workload_check(write(fd, text, sizeof(text)) == sizeof(text) && !close(fd),
				       "write");
		}
		workload_pause();
	}
}
