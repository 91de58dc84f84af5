// SPDX-License-Identifier: MIT
/* Unread datagrams. They cost more than their payload, so the kernel says when there are enough. */
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>

#include "network.h"

#define BUFFER_BYTES (1 << 29)
#define SK_BUFF_BYTES 256

static size_t charged(int fd, int counter)
{
	uint32_t counters[SK_MEMINFO_VARS];
	socklen_t bytes = sizeof(counters);

	workload_check(getsockopt(fd, SOL_SOCKET, SO_MEMINFO, counters, &bytes) == 0, "SO_MEMINFO");
	return counters[counter];
}

static int roomy(int fd)
{
	network_set(fd, SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES);
	network_set(fd, SOL_SOCKET, SO_SNDBUFFORCE, BUFFER_BYTES);
	return fd;
}

/* The arguments are BYTES and MESSAGE_BYTES. Returns the receiver. */
static int queue_datagrams(int family, int protocol, char **argv)
{
	size_t bytes = workload_number(argv[0]), message_bytes = workload_number(argv[1]);
	struct endpoint at;
	int from, to;

	network_enter();
	from = roomy(network_socket(family, SOCK_DGRAM, protocol));
	to = roomy(network_socket(family, SOCK_DGRAM, protocol));
	at = network_bind(to, family);
	network_connect(from, &at);
	while (charged(to, SK_MEMINFO_RMEM_ALLOC) < bytes) {
		workload_check(network_send(from, message_bytes), "send");
		workload_check(!charged(to, SK_MEMINFO_DROPS), "datagrams were dropped");
	}
	return to;
}

/* Reading one datagram moves all the others to the reader's queue. */
WORKLOAD(udp)
{
	char byte;

	workload_check(recv(queue_datagrams(AF_INET, 0, argv), &byte, 1, 0) == 1, "recv");
	workload_pause();
}

WORKLOAD(netlink)
{
	queue_datagrams(AF_NETLINK, NETLINK_USERSOCK, argv);
	workload_pause();
}

/* unix_datagrams BYTES MESSAGE_BYTES. These are charged to the sender. */
WORKLOAD(unix_datagrams)
{
	int pair[2];

	workload_check(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0, "socketpair");
	roomy(pair[0]);
	while (charged(pair[0], SK_MEMINFO_WMEM_ALLOC) < workload_number(argv[0]))
		workload_check(network_send(pair[0], workload_number(argv[1])), "send");
	workload_pause();
}

/* packet_clones BYTES MESSAGE_BYTES: two sockets get each frame, and share all but its sk_buff. */
WORKLOAD(packet_clones)
{
	int from, to;

	network_enter();
	from = network_packet_socket("lo", false);
	to = roomy(network_packet_socket("lo", true));
	roomy(network_packet_socket("lo", true));
	for (size_t clones = 0;
	     charged(to, SK_MEMINFO_RMEM_ALLOC) + clones * SK_BUFF_BYTES < workload_number(argv[0]);
	     clones++)
		network_send_frame(from, "lo", workload_number(argv[1]));
	workload_pause();
}
