// SPDX-License-Identifier: MIT
/* Sockets in a private network namespace, from which no packet can leave. */
#include "network.h"

#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/netlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/un.h>
#include <unistd.h>

static const char zeros[MESSAGE_MAX_BYTES];

void network_enter(void)
{
	struct rlimit files;

	workload_check(getrlimit(RLIMIT_NOFILE, &files) == 0, "getrlimit");
	files.rlim_cur = files.rlim_max;
	workload_check(setrlimit(RLIMIT_NOFILE, &files) == 0, "setrlimit");
	workload_check(unshare(CLONE_NEWNET) == 0, "unshare");
	network_bring_up("lo");
}

void network_bring_up(const char *interface)
{
	struct ifreq request = { .ifr_flags = IFF_UP };
	int fd = network_socket(AF_INET, SOCK_DGRAM, 0);

	(void)snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	workload_check(ioctl(fd, SIOCSIFFLAGS, &request) == 0, interface);
	close(fd);
}

int network_socket(int family, int type, int protocol)
{
	int fd = socket(family, type, protocol);

	if (fd < 0 && (errno == EAFNOSUPPORT || errno == EPROTONOSUPPORT || errno == ENOPROTOOPT))
		workload_unsupported("this kind of socket");
	workload_check(fd >= 0, "socket");
	return fd;
}

void network_set(int fd, int level, int option, int value)
{
	workload_check(setsockopt(fd, level, option, &value, sizeof(value)) == 0, "setsockopt");
}

struct endpoint network_bind(int fd, int family)
{
	struct endpoint at = { .any.sa_family = family, .bytes = sizeof(struct sockaddr_in6) };

	if (family == AF_INET)
		((struct sockaddr_in *)&at.room)->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else if (family == AF_INET6)
		((struct sockaddr_in6 *)&at.room)->sin6_addr = in6addr_loopback;
	else if (family == AF_UNIX)
		at.bytes = offsetof(struct sockaddr_un, sun_path) + 1 +
			   sprintf(((struct sockaddr_un *)&at.room)->sun_path + 1, "workload");
	workload_check(bind(fd, &at.any, at.bytes) == 0, "bind");
	workload_check(getsockname(fd, &at.any, &at.bytes) == 0, "getsockname");
	if (family == AF_INET || family == AF_INET6)
		workload_note("port", ntohs(((struct sockaddr_in *)&at.room)->sin_port));
	return at;
}

void network_connect(int fd, const struct endpoint *to)
{
	workload_check(connect(fd, &to->any, to->bytes) == 0, "connect");
}

static struct sockaddr_ll link_address(const char *interface)
{
	return (struct sockaddr_ll){
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_802_EX1),
		.sll_ifindex = (int)if_nametoindex(interface),
		.sll_halen = ETH_ALEN,
	};
}

int network_packet_socket(const char *interface, bool receives)
{
	struct sockaddr_ll at = link_address(interface);
	int fd = network_socket(AF_PACKET, SOCK_DGRAM, 0);

	if (!receives)
		at.sll_protocol = 0;
	workload_check(bind(fd, (struct sockaddr *)&at, sizeof(at)) == 0, "bind");
	return fd;
}

void network_send_frame(int fd, const char *interface, size_t bytes)
{
	struct sockaddr_ll to = link_address(interface);

	workload_check(sendto(fd, zeros, bytes, 0, (struct sockaddr *)&to, sizeof(to)) > 0,
		       "sendto");
}

size_t network_send(int fd, size_t bytes)
{
	ssize_t sent = send(fd, zeros, bytes, MSG_DONTWAIT);

	workload_check(sent > 0 || errno == EAGAIN, "send");
	return sent > 0 ? sent : 0;
}
