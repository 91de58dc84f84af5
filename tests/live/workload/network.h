/* SPDX-License-Identifier: MIT */
/* What the workloads of streams.c, datagrams.c and rings.c share. */
#pragma once

#include <sys/socket.h>

#include "workload.h"

#define MESSAGE_MAX_BYTES ((size_t)128 << 10)

/* Moves to a network namespace of its own, with loopback up, and allows many descriptors. */
void network_enter(void);
void network_bring_up(const char *interface);

/* Skips the test if the kernel lacks the family or protocol. */
int network_socket(int family, int type, int protocol);
void network_set(int fd, int level, int option, int value);

struct endpoint {
	union {
		struct sockaddr any;
		struct sockaddr_storage room;
	};
	socklen_t bytes;
};

/* Binds to a free port of loopback, a Unix socket to "@workload", or a netlink one to any port. */
struct endpoint network_bind(int fd, int family);
void network_connect(int fd, const struct endpoint *to);

/* A packet socket on the interface. It receives the frames of network_send_frame() if asked to. */
int network_packet_socket(const char *interface, bool receives);
void network_send_frame(int fd, const char *interface, size_t bytes);

/* Sends one message of zeros without waiting. Returns the bytes that the kernel took. */
size_t network_send(int fd, size_t bytes);
