// SPDX-License-Identifier: MIT
/* Namespaces, and what piles up in them. The first argument is how many, and a step lets them go.
 */
#include "network.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <mqueue.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_FD 3
#define MESSAGE_BYTES 8000
#define SEMAPHORES_A_SET 1000

static int flag_of(const char *type)
{
	static const struct {
		const char *type;
		int flag;
	} flags[] = {
		{ "net", CLONE_NEWNET }, { "ipc", CLONE_NEWIPC },	{ "uts", CLONE_NEWUTS },
		{ "mnt", CLONE_NEWNS },	 { "cgroup", CLONE_NEWCGROUP },
	};

	for (size_t i = 0; i < sizeof(flags) / sizeof(flags[0]); i++)
		if (strcmp(flags[i].type, type) == 0)
			return flags[i].flag;
	return -1;
}

/* namespaces COUNT TYPE KEEPER FOLDER: each is kept by a "file", a "socket" or a bind "mount". */
WORKLOAD(namespaces)
{
	const size_t count = workload_number(argv[0]);
	const bool mounts = strcmp(argv[2], "mount") == 0;
	char path[64];
	int home;

	(void)snprintf(path, sizeof(path), "/proc/self/ns/%s", argv[1]);
	workload_allow_files(count);
	workload_mount("tmpfs", argv[3], NULL);
	home = open(path, O_RDONLY);
	for (size_t i = 0; i < count; i++) {
		workload_check(unshare(flag_of(argv[1])) == 0, "unshare");
		if (mounts)
			workload_check(
				!mknod(workload_numbered(i), S_IFREG, 0) &&
					!mount(path, workload_numbered(i), NULL, MS_BIND, NULL),
				"mount");
		else if (strcmp(argv[2], "socket") == 0)
			network_socket(AF_INET, SOCK_DGRAM, 0);
		else
			workload_check(open(path, O_RDONLY) >= 0, path);
	}
	workload_check(setns(home, 0) == 0, "setns");
	workload_pause();
	workload_check(close_range(FIRST_FD, ~0U, 0) == 0, "close_range");
	workload_check(!mounts || !umount2(argv[3], MNT_DETACH), "umount");
}

/* mounts DOUBLINGS FOLDER COPIES: 2^DOUBLINGS mounts, in its namespace and in each copy of that. */
WORKLOAD(mounts)
{
	workload_mount("tmpfs", argv[1], NULL);
	for (size_t i = 0; i < workload_number(argv[0]); i++)
		workload_check(
			!mkdir(workload_numbered(i), 0700) &&
				!mount(".", workload_numbered(i), NULL, MS_BIND | MS_REC, NULL),
			"mount");
	for (size_t i = 0; i < workload_number(argv[2]); i++)
		workload_check(open("/proc/self/ns/mnt", O_RDONLY) >= 0 && !unshare(CLONE_NEWNS),
			       "unshare");
	workload_pause();
	workload_check(!close_range(FIRST_FD, ~0U, 0) && !umount2(argv[1], MNT_DETACH), "umount");
}

/* ipc_objects COUNT SORT: "sysv" or "posix" messages, or sets of "semaphores". ipcrm frees them. */
WORKLOAD(ipc_objects)
{
	static struct {
		long type;
		char text[MESSAGE_BYTES];
	} message = { .type = 1 };
	struct mq_attr room = { .mq_maxmsg = (long)workload_number(argv[0]),
				.mq_msgsize = MESSAGE_BYTES };
	int queue = -1;

	workload_check(unshare(CLONE_NEWIPC) == 0, "unshare");
	if (strcmp(argv[1], "posix") == 0) {
		workload_check(!setrlimit(RLIMIT_MSGQUEUE,
					  &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }),
			       "setrlimit");
		queue = mq_open("/queue", O_CREAT | O_WRONLY, 0600, &room);
		workload_check(!argv[2] || !mq_unlink("/queue"), "mq_unlink");
	}
	for (long i = 0; i < room.mq_maxmsg; i++) {
		if (strcmp(argv[1], "semaphores") == 0)
			workload_check(semget(IPC_PRIVATE, SEMAPHORES_A_SET, 0600) >= 0, "semget");
		else if (strcmp(argv[1], "posix") == 0)
			workload_check(!mq_send(queue, message.text, MESSAGE_BYTES, 0), "mq_send");
		else /* a queue has room for two */
			workload_check(!msgsnd(queue = i % 2 ? queue : msgget(IPC_PRIVATE, 0600),
					       &message, MESSAGE_BYTES, IPC_NOWAIT),
				       "msgsnd");
	}
}

/* uneven_messages QUEUES FIRST COUNT BYTES: a message of FIRST bytes in each, then COUNT more. */
WORKLOAD(uneven_messages)
{
	static struct {
		long type;
		char text[MESSAGE_BYTES];
	} message = { .type = 1 };

	workload_check(unshare(CLONE_NEWIPC) == 0, "unshare");
	for (size_t i = 0; i < workload_number(argv[0]); i++) {
		const int queue = msgget(IPC_PRIVATE, 0600);

		for (size_t sent = 0; sent <= workload_number(argv[2]); sent++)
			workload_check(!msgsnd(queue, &message, workload_number(argv[sent ? 3 : 1]),
					       IPC_NOWAIT),
				       "msgsnd");
	}
}

static void *enter_network(void *entered)
{
	workload_check(unshare(CLONE_NEWNET) == 0, "unshare");
	pthread_barrier_wait(entered);
	pause();
	return NULL;
}

/* So many threads, each alone in a network namespace. */
WORKLOAD(threads_in_namespaces)
{
	static pthread_barrier_t entered;

	pthread_barrier_init(&entered, NULL, workload_number(argv[0]) + 1);
	for (size_t i = 0; i < workload_number(argv[0]); i++)
		workload_check(!pthread_create(&(pthread_t){ 0 }, NULL, enter_network, &entered),
			       "pthread_create");
	pthread_barrier_wait(&entered);
}

/* datagrams_to COUNT BYTES ADDRESS: each step sends them. Before that, the test sets up the
 * network. */
WORKLOAD(datagrams_to)
{
	struct sockaddr_in6 six = { .sin6_family = AF_INET6, .sin6_port = htons(9) };
	struct sockaddr_in four = { .sin_family = AF_INET, .sin_port = htons(9) };
	const bool is_six = inet_pton(AF_INET6, argv[2], &six.sin6_addr) == 1;
	static const char zeros[1 << 16];
	int fd;

	workload_check(is_six || inet_pton(AF_INET, argv[2], &four.sin_addr) == 1, argv[2]);
	network_enter();
	fd = network_socket(is_six ? AF_INET6 : AF_INET, SOCK_DGRAM, 0);
	network_set(fd, SOL_SOCKET, SO_SNDBUFFORCE, 1 << 29);
	for (;;) {
		workload_pause();
		for (size_t i = 0; i < workload_number(argv[0]); i++)
			workload_check(sendto(fd, zeros, workload_number(argv[1]), 0,
					      is_six ? (void *)&six : (void *)&four,
					      is_six ? sizeof(six) : sizeof(four)) > 0,
				       "sendto");
	}
}
