// SPDX-License-Identifier: MIT
/* Socket queues and rings: of open sockets, of those that wait to be accepted, and of orphans. */
#include <inttypes.h>

#include "account/cgroup_name.h"
#include "account/holders/files/open_files.h"
#include "account/holders/network/skb.h"
#include "account/holders/mm/slab_scan.h"
#include "account/holders/network/sock.h"
#include "account/holders/sums.h"

/* An MPTCP listener, its subflow, and a connection that waits there. */
#define NESTING_MAX 2

struct socket_search {
	struct holder_context *ctx;
	struct addresses met; /* the sockets that a file descriptor has led to */
};

/* The two sums stand for the queues that lie further into the struct. Rings are in no sum. */
static bool is_idle(struct reader *reader, uint64_t sock)
{
	enum sock_kind kind = sock_kind(reader, sock);

	if (kind == SOCK_KIND_PACKET || kind == SOCK_KIND_XDP || kind == SOCK_KIND_MPTCP)
		return false;
	return !read_field(reader, sock, "sock.sk_backlog.rmem_alloc") &&
	       !read_field(reader, sock, "sock.sk_wmem_queued") &&
	       !read_field(reader, sock, "sock.sk_receive_queue.qlen") &&
	       !read_field(reader, sock, "sock.sk_write_queue.qlen") &&
	       !read_field(reader, sock, "sock.sk_error_queue.qlen") &&
	       !read_field(reader, sock, "sock.sk_backlog.head") &&
	       !read_field(reader, sock, "sock.sk_frag.page") &&
	       !(sock_is_listening(reader, sock) &&
		 read_field(reader, sock, "sock.sk_ack_backlog"));
}

static const struct queue {
	enum sock_kind kind; /* SOCK_KIND_OTHER if every socket has it */
	enum queue_shape shape;
	const char *path;
} queues[] = {
	{ SOCK_KIND_OTHER, QUEUE_LIST, "sock.sk_receive_queue" },
	{ SOCK_KIND_OTHER, QUEUE_LIST, "sock.sk_write_queue" },
	{ SOCK_KIND_OTHER, QUEUE_LIST, "sock.sk_error_queue" },
	{ SOCK_KIND_OTHER, QUEUE_CHAIN, "sock.sk_backlog.head" },
	{ SOCK_KIND_TCP, QUEUE_TREE, "sock.tcp_rtx_queue" },
	{ SOCK_KIND_TCP, QUEUE_TREE, "tcp_sock.out_of_order_queue" },
	{ SOCK_KIND_MPTCP, QUEUE_TREE, "mptcp_sock.out_of_order_queue" },
	{ SOCK_KIND_UDP, QUEUE_LIST, "udp_sock.reader_queue" },
};

static int claim_queues(struct socket_search *sockets, entry_id id, uint64_t sock)
{
	struct reader *reader = sockets->ctx->reader;
	AUTO(addresses_free) struct addresses skbs = { 0 };
	enum sock_kind kind = sock_kind(reader, sock);
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(queues) && !err; i++)
		if (queues[i].kind == SOCK_KIND_OTHER || queues[i].kind == kind)
			err = collect_skbs(reader, field_address(reader, sock, queues[i].path),
					   queues[i].shape, &skbs);
	addresses_make_set(&skbs); /* a buffer may have moved from one queue to the next */
	return err ? err : claim_skbs(sockets->ctx, id, &skbs);
}

static void claim_packet_ring(struct holder_context *ctx, entry_id id, uint64_t ring)
{
	struct reader *reader = ctx->reader;
	uint64_t blocks = read_field(reader, ring, "af_packet:packet_ring_buffer.pg_vec");
	uint64_t count = read_field(reader, ring, "af_packet:packet_ring_buffer.pg_vec_len");

	if (!blocks)
		return;
	claim_allocation(ctx, id, blocks);
	for (uint64_t i = 0; i < MIN(count, CONTAINER_ITEMS_MAX); i++)
		claim_buffer(ctx, id, read_slot(reader, blocks, i));
}

static void claim_xdp(struct socket_search *sockets, entry_id id, uint64_t sock)
{
	struct holder_context *ctx = sockets->ctx;
	struct reader *reader = ctx->reader;
	uint64_t umem = read_field(reader, sock, "xdp_sock.umem");
	uint64_t pool = read_field(reader, sock, "xdp_sock.pool");
	uint64_t pages = read_field(reader, umem, "xdp_umem.pgs");
	/* Binding hands the fill and completion rings over to the pool. */
	const uint64_t rings[] = {
		read_field(reader, sock, "xdp_sock.rx"),
		read_field(reader, sock, "xdp_sock.tx"),
		read_field(reader, sock, "xdp_sock.fq_tmp"),
		read_field(reader, sock, "xdp_sock.cq_tmp"),
		read_field(reader, pool, "xsk_buff_pool.fq"),
		read_field(reader, pool, "xsk_buff_pool.cq"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(rings); i++)
		claim_buffer(ctx, id, read_field(reader, rings[i], "xsk_queue.ring"));
	if (pool && address_is_new(ctx, &ctx->shared_buffers, pool)) {
		claim_allocation(ctx, id, pool);
		claim_allocation(ctx, id, read_field(reader, pool, "xsk_buff_pool.heads"));
	}
	if (pages && address_is_new(ctx, &ctx->shared_buffers, pages)) {
		claim_allocation(ctx, id, pages);
		claim_pages(ctx, id, pages, read_field(reader, umem, "xdp_umem.npgs"));
	}
}

/* MPTCP keeps what it has yet to send in bare pages, and the rest in a TCP socket for each path. */
static int claim_mptcp(struct holder_context *ctx, entry_id id, uint64_t sock,
		       struct addresses *subflows)
{
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses frags = { 0 };
	int err = collect_list(reader, field_address(reader, sock, "mptcp_sock.rtx_queue"),
			       "mptcp_data_frag.list", &frags);

	ARRAY_FOR_EACH(frag, &frags.list)
		claim_page(ctx, id, read_field(reader, *frag, "mptcp_data_frag.page"));
	if (!err)
		err = collect_list(reader, field_address(reader, sock, "mptcp_sock.conn_list"),
				   "mptcp_subflow_context.node", subflows);
	ARRAY_FOR_EACH(subflow, &subflows->list)
		*subflow = read_field(reader, *subflow, "mptcp_subflow_context.tcp_sock");
	return err;
}

static int claim_sock(struct socket_search *sockets, entry_id id, uint64_t sock, int depth)
{
	struct holder_context *ctx = sockets->ctx;
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses inner = { 0 };
	enum sock_kind kind = sock_kind(reader, sock);
	int err = addresses_add(&sockets->met, sock);

	if (!err)
		err = claim_queues(sockets, id, sock);
	claim_page(ctx, id, read_field(reader, sock, "sock.sk_frag.page"));
	if (kind == SOCK_KIND_PACKET) {
		claim_packet_ring(ctx, id,
				  field_address(reader, sock, "af_packet:packet_sock.rx_ring"));
		claim_packet_ring(ctx, id,
				  field_address(reader, sock, "af_packet:packet_sock.tx_ring"));
	} else if (kind == SOCK_KIND_XDP) {
		claim_xdp(sockets, id, sock);
	}
	if (err || depth == NESTING_MAX)
		return err;

	err = kind == SOCK_KIND_MPTCP ? claim_mptcp(ctx, id, sock, &inner) :
					collect_unaccepted(reader, sock, &inner);
	addresses_make_set(&inner);
	for (size_t i = 0; i < inner.list.count && !err; i++) {
		addresses_prefetch(reader, &inner, i, sock_prefetch_bytes(reader));
		/* A connection that waits costs its socket, even if it has sent nothing. */
		if (kind != SOCK_KIND_MPTCP)
			claim_allocation(ctx, id, inner.list.items[i]);
		err = claim_sock(sockets, id, inner.list.items[i], depth + 1);
	}
	return err;
}

static void charge_sock(struct holder_context *ctx, entry_id id, uint64_t sock)
{
	if (has_field(ctx->reader, "sock.sk_memcg"))
		holding_charge(ctx->census, holding_of(ctx, id),
			       read_field(ctx->reader, sock, "sock.sk_memcg"));
}

static int hold_open_sock(void *context, const struct open_object *object, uint64_t sock)
{
	struct socket_search *sockets = context;
	struct holder_context *ctx = sockets->ctx;
	const char *name;
	entry_id id;
	int err;

	if (is_idle(ctx->reader, sock))
		return addresses_add(&sockets->met, sock);
	id = hold_open(ctx, LINE_KERNEL_NETWORK);
	err = claim_sock(sockets, id, sock, 0);
	if (err || !holding_earns_name(ctx, id, object, "sockets"))
		return err;
	name = sock_name(ctx, sock);
	if (sock_is_listening(ctx->reader, sock))
		name = names_format(ctx->names, "%s (connections not yet accepted)", name);
	hold_as(ctx, id, KIND_SOCKET, name, "%" PRIu64,
		read_field(ctx->reader, object->key, "inode.i_ino"));
	charge_sock(ctx, id, sock);
	return 0;
}

/* A slot that is free has no references; one that was never used can hold anything. */
static bool is_live_tcp(struct holder_context *ctx, uint64_t slot)
{
	struct reader *reader = ctx->reader;
	uint64_t pfn;

	return read_field(reader, slot, "sock_common.skc_refcnt") &&
	       sock_kind(reader, slot) == SOCK_KIND_TCP && reader_pfn(reader, slot, &pfn) &&
	       read_field(reader, read_field(reader, slot, "sock.sk_prot_creator"), "proto.slab") ==
		       ledger_entry(ctx->ledger, ledger_entry_of(ctx->ledger, pfn))->key;
}

/* NULL if a process has the socket, or is yet to accept it. */
static const char *why_ownerless(struct reader *reader, uint64_t sock)
{
	if (read_field(reader, sock, "sock_common.skc_flags") >>
		    constant(reader, "sock_flags.SOCK_DEAD") &
	    1)
		return "closed";
	return read_field(reader, sock, "sock.sk_kern_sock") ? "the kernel's" : NULL;
}

static int hold_if_ownerless(struct socket_search *sockets, uint64_t slot)
{
	struct holder_context *ctx = sockets->ctx;
	const char *why, *name;
	entry_id id;
	int err;

	if (!is_live_tcp(ctx, slot) || is_idle(ctx->reader, slot))
		return 0;
	why = why_ownerless(ctx->reader, slot);
	if (!why)
		return 0;
	id = hold_open(ctx, LINE_KERNEL_NETWORK);
	err = claim_sock(sockets, id, slot, 0);
	if (err || !holding_earns_name(ctx, id, NULL, "sockets that no process has"))
		return err;
	name = sock_name(ctx, slot);
	hold_as(ctx, id, KIND_SOCKET, names_format(ctx->names, "%s (%s)", name, why), "%s", name);
	charge_sock(ctx, id, slot);
	return 0;
}

/* Drops from the set `slots` what the set `known` has. */
static void subtract(struct addresses *slots, const struct addresses *known)
{
	size_t next = 0, kept = 0;

	ARRAY_FOR_EACH(slot, &slots->list) {
		while (next < known->list.count && known->list.items[next] < *slot)
			next++;
		if (next == known->list.count || known->list.items[next] != *slot)
			slots->list.items[kept++] = *slot;
	}
	slots->list.count = kept;
}

/* The slabs have the sockets of every namespace, and cost less to search than the hash tables. */
static int hold_ownerless(struct socket_search *sockets)
{
	struct holder_context *ctx = sockets->ctx;
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses slots = { 0 };
	int err = collect_slab_slots(ctx, "TCP", field_bytes(reader, "tcp_sock"), &slots);

	if (!err && has_field(reader, "ipv6:tcp6_sock"))
		err = collect_slab_slots(ctx, "TCPv6", field_bytes(reader, "ipv6:tcp6_sock"),
					 &slots);
	addresses_make_set(&slots);
	addresses_make_set(&sockets->met);
	subtract(&slots, &sockets->met);
	for (size_t i = 0; i < slots.list.count && !err; i++) {
		addresses_prefetch(reader, &slots, i, sock_prefetch_bytes(reader));
		err = hold_if_ownerless(sockets, slots.list.items[i]);
	}
	return err;
}

/* A thread keeps the page that it last sent from, until that is full. */
static int hold_task_frags(struct holder_context *ctx)
{
	struct census *census = ctx->census;
	AUTO(memory_free) uint64_t *all = threads_read(census, "task_struct.task_frag.page");

	if (!all)
		return -ENOMEM;
	ARRAY_FOR_EACH(group, &census->groups) {
		const uint64_t *pages = group_values(census, group, all);
		const struct task *task = group->live;
		const entry_id id = hold_open(ctx, LINE_KERNEL_NETWORK);

		for (size_t i = 0; i < group->count; i++)
			claim_page(ctx, id, pages[i]);
		hold_reference(ctx, id, task->pid, "threads", UNKNOWN);
		if (holding_earns_name(ctx, id, NULL, "pages kept for the next send"))
			hold_as(ctx, id, KIND_TASK_FRAG, "pages kept for the next send",
				"%u:%" PRId64, task->pid, task->start_time);
	}
	return 0;
}

int hold_sockets(struct holder_context *ctx)
{
	struct socket_search sockets = { .ctx = ctx };
	int err = visit_open_socks(
		ctx, &(struct sock_visitor){ .context = &sockets, .visit = hold_open_sock });

	if (!err)
		err = hold_ownerless(&sockets);
	if (!err)
		err = hold_task_frags(ctx);
	addresses_free(&sockets.met);
	return err;
}
