// SPDX-License-Identifier: MIT
/* Connections with unread data, and files in unread messages. */
#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "network.h"

#define CONNECTION_BYTES ((size_t)2 << 20)
#define BACKLOG 4096

enum fate {
	ACCEPTED,
	UNACCEPTED,
	SENDER_CLOSED
};

/* Sends up to `bytes`, and returns how many. */
static size_t fill(int fd, size_t bytes)
{
	size_t done = 0, sent = 1;

	network_set(fd, SOL_SOCKET, SO_SNDBUFFORCE, CONNECTION_BYTES);
	for (bytes = MIN(bytes, CONNECTION_BYTES); done < bytes && sent; done += sent)
		sent = network_send(fd, MIN(bytes - done, MESSAGE_MAX_BYTES));
	return done;
}

static void make_pair(int pair[2])
{
	workload_check(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0, "socketpair");
}

static void hold_connections(int family, int protocol, enum fate fate, size_t bytes)
{
	struct endpoint at;
	int listener;

	network_enter();
	listener = network_socket(family, SOCK_STREAM, protocol);
	if (fate == SENDER_CLOSED)
		network_set(listener, SOL_SOCKET, SO_RCVBUF, 4 * PAGE_BYTES);
	/*
	 * A segment is at most half the window. With the default one, each 32 KiB has an sk_buff
	 * and a head, which on Linux 6.1 add 4.8% to the data.
	 */
	if (fate == ACCEPTED && !protocol)
		network_set(listener, SOL_SOCKET, SO_RCVBUFFORCE, CONNECTION_BYTES / 8);
	at = network_bind(listener, family);
	workload_check(listen(listener, BACKLOG) == 0, "listen");
	while (bytes) {
		int fd = network_socket(family, SOCK_STREAM, protocol);

		network_connect(fd, &at);
		workload_check(fate == UNACCEPTED || accept(listener, NULL, NULL) >= 0, "accept");
		/* Little enough for the first window, so that it all reaches the other side. */
		bytes -= fill(fd, fate == UNACCEPTED && family != AF_UNIX ?
					  MIN(bytes, MESSAGE_MAX_BYTES / 4) :
					  bytes);
		if (fate == SENDER_CLOSED)
			close(fd);
	}
	workload_pause();
}

/* unixsock BYTES */
WORKLOAD(unixsock)
{
	for (size_t bytes = workload_number(argv[0]); bytes;) {
		int pair[2];

		make_pair(pair);
		bytes -= fill(pair[0], bytes);
	}
	workload_pause();
}

WORKLOAD(tcp)
{
	hold_connections(AF_INET, 0, ACCEPTED, workload_number(argv[0]));
}

WORKLOAD(mptcp)
{
	hold_connections(AF_INET, IPPROTO_MPTCP, ACCEPTED, workload_number(argv[0]));
}

WORKLOAD(tcp_unaccepted)
{
	hold_connections(AF_INET, 0, UNACCEPTED, workload_number(argv[0]));
}

WORKLOAD(unix_unaccepted)
{
	hold_connections(AF_UNIX, 0, UNACCEPTED, workload_number(argv[0]));
}

WORKLOAD(tcp6_orphans)
{
	hold_connections(AF_INET6, 0, SENDER_CLOSED, workload_number(argv[0]));
}

/* Sends the descriptor into a new pair, closes it, and returns the end that could receive it. */
static int send_away(int fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { .cmsg_len = CMSG_LEN(sizeof(fd)),
				  .cmsg_level = SOL_SOCKET,
				  .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ .iov_base = "", .iov_len = 1 },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	int pair[2];

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	make_pair(pair);
	workload_check(sendmsg(pair[0], &message, 0) == 1, "sendmsg");
	close(pair[0]);
	close(fd);
	return pair[1];
}

/* sockets_in_flight BYTES: full sockets, each sent over a socket that is then sent itself. */
WORKLOAD(sockets_in_flight)
{
	for (size_t bytes = workload_number(argv[0]); bytes;) {
		int pair[2];

		make_pair(pair);
		bytes -= fill(pair[0], bytes);
		close(pair[0]);
		send_away(send_away(pair[1]));
	}
	workload_pause();
}

/* So many UDP sockets that hold no data, in messages of their own. */
WORKLOAD(idle_sockets_in_flight)
{
	workload_allow_files(workload_number(argv[0]));
	for (size_t i = 0; i < workload_number(argv[0]); i++)
		send_away(socket(AF_INET, SOCK_DGRAM, 0));
	workload_pause();
}

WORKLOAD(memfd_in_flight)
{
	int fd = memfd_create("in flight", 0);

	workload_check(fd >= 0 && fallocate(fd, 0, 0, (off_t)workload_number(argv[0])) == 0,
		       "memfd");
	send_away(fd);
	workload_pause();
}

/* idle_sockets COUNT */
WORKLOAD(idle_sockets)
{
	network_enter();
	for (size_t i = workload_number(argv[0]); i; i--)
		network_socket(i % 2 ? AF_INET : AF_UNIX, SOCK_STREAM, 0);
	workload_pause();
}
