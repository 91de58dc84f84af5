// SPDX-License-Identifier: MIT
/* The sockets behind open files and in accept queues, and their kinds. */
#include "account/holders/network/sock.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "account/holders/network/skb.h"

static enum sock_kind inet_kind(struct reader *reader, uint64_t sock)
{
	/* A raw socket names a protocol too, but lacks its struct. */
	if (read_field(reader, sock, "sock.sk_type") == SOCK_RAW)
		return SOCK_KIND_OTHER;
	switch (read_field(reader, sock, "sock.sk_protocol")) {
	case IPPROTO_TCP:
		return SOCK_KIND_TCP;
	case IPPROTO_MPTCP:
		return SOCK_KIND_MPTCP;
	case IPPROTO_UDP:
	case IPPROTO_UDPLITE:
		return SOCK_KIND_UDP;
	default:
		return SOCK_KIND_OTHER;
	}
}

enum sock_kind sock_kind(struct reader *reader, uint64_t sock)
{
	switch (read_field(reader, sock, "sock_common.skc_family")) {
	case AF_UNIX:
		return SOCK_KIND_UNIX;
	case AF_INET:
	case AF_INET6:
		return inet_kind(reader, sock);
	case AF_NETLINK:
		return SOCK_KIND_NETLINK;
	case AF_PACKET:
		return SOCK_KIND_PACKET;
	case AF_XDP:
		return SOCK_KIND_XDP;
	default:
		return SOCK_KIND_OTHER;
	}
}

bool sock_is_listening(struct reader *reader, uint64_t sock)
{
	return read_field(reader, sock, "sock_common.skc_state") == TCP_LISTEN;
}

size_t sock_prefetch_bytes(struct reader *reader)
{
	return MAX(field_offset(reader, "sock.sk_frag"), field_offset(reader, "sock.sk_protocol")) +
	       sizeof(uint64_t);
}

int collect_unaccepted(struct reader *reader, uint64_t listener, struct addresses *out)
{
	enum sock_kind kind = sock_kind(reader, listener);
	const char *connection = kind == SOCK_KIND_UNIX ? "sk_buff.sk" : "request_sock.sk";
	size_t first = out->list.count;
	int err = 0;

	if (!sock_is_listening(reader, listener))
		return 0;
	if (kind == SOCK_KIND_UNIX)
		err = collect_skbs(reader, field_address(reader, listener, "sock.sk_receive_queue"),
				   QUEUE_LIST, out);
	else if (kind == SOCK_KIND_TCP)
		err = collect_chain(
			reader,
			read_field(reader, listener,
				   "inet_connection_sock.icsk_accept_queue.rskq_accept_head"),
			"request_sock.dl_next", out);
	for (size_t i = first; i < out->list.count; i++)
		out->list.items[i] = read_field(reader, out->list.items[i], connection);
	return err;
}

static int visit_batch(struct reader *reader, const struct open_object *objects, size_t count,
		       const struct sock_visitor *visitor)
{
	uint64_t addresses[PREFETCH_MAX] = { 0 };
	int err = 0;

	for (size_t i = 0; i < count; i++)
		addresses[i] = field_container(reader, objects[i].key, "socket_alloc.vfs_inode");
	read_fields(reader, addresses, count, "socket_alloc.socket.sk");
	reader_prefetch(reader, addresses, count, sock_prefetch_bytes(reader));
	for (size_t i = 0; i < count && !err; i++)
		if (addresses[i])
			err = visitor->visit(visitor->context, &objects[i], addresses[i]);
	return err;
}

int visit_open_socks(struct holder_context *ctx, const struct sock_visitor *visitor)
{
	/* Copies, as a visitor may add open files. */
	struct open_object batch[PREFETCH_MAX];
	size_t count = 0;

	for (size_t i = 0, end = ctx->open_objects.count; i < end; i++) {
		const struct open_object *object = &ctx->open_objects.items[i];

		if (object->kind != OPEN_SOCKET ||
		    (visitor->wants && !visitor->wants(visitor->context, object)))
			continue;
		batch[count++] = *object;
		if (count == PREFETCH_MAX) {
			int err = visit_batch(ctx->reader, batch, count, visitor);

			if (err)
				return err;
			count = 0;
		}
	}
	return count ? visit_batch(ctx->reader, batch, count, visitor) : 0;
}
