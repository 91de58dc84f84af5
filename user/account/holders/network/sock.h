/* SPDX-License-Identifier: MIT */
/* Finds sockets, and tells what they are. `sock` is the address of a struct sock. */
#pragma once

#include "account/holders/holder.h"

enum sock_kind {
	SOCK_KIND_OTHER,
	SOCK_KIND_UNIX,
	SOCK_KIND_TCP,
	SOCK_KIND_MPTCP,
	SOCK_KIND_UDP,
	SOCK_KIND_NETLINK,
	SOCK_KIND_PACKET,
	SOCK_KIND_XDP,
};

enum sock_kind sock_kind(struct reader *reader, uint64_t sock);
bool sock_is_listening(struct reader *reader, uint64_t sock);

/* How much of a struct sock to prefetch, to tell its kind and whether it has anything queued. */
size_t sock_prefetch_bytes(struct reader *reader);

/* Appends the connections that wait for a TCP or Unix listener to accept them. */
int collect_unaccepted(struct reader *reader, uint64_t listener, struct addresses *out);

struct sock_visitor {
	void *context;
	/* Asked before anything is read. NULL wants every socket. */
	bool (*wants)(void *context, const struct open_object *object);
	/* A result other than 0 ends the visit. */
	int (*visit)(void *context, const struct open_object *object, uint64_t sock);
};

int visit_open_socks(struct holder_context *ctx, const struct sock_visitor *visitor);

/* Such as "TCP 127.0.0.1:80 -> 127.0.0.1:51234"; it names a network namespace other than ours. */
const char *sock_name(struct holder_context *ctx, uint64_t sock);

/* " in net:[INODE]" for a struct net, or "" if it is ours or 0. */
const char *net_suffix(struct holder_context *ctx, uint64_t net);
