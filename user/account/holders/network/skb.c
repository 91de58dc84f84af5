// SPDX-License-Identifier: MIT
/* Follows a socket buffer to its head, its fragments and the buffers chained to it. */
#include "account/holders/network/skb.h"

#include <errno.h>

/* The kernel nests frag_list twice at most: reassembly of packets that GRO has joined. */
#define FRAG_LIST_DEPTH_MAX 4
#define QUEUE_ATTEMPTS 8

struct skb_claim {
	struct holder_context *ctx;
	entry_id id;
};

/* A buffer that left meanwhile leads into another queue, so each must point back as expected. */
static int collect_skb_list(struct reader *reader, uint64_t queue, struct addresses *out)
{
	uint64_t count = read_field(reader, queue, "sk_buff_head.qlen");
	uint64_t previous = queue, skb = read_field(reader, queue, "sk_buff_head.next");

	for (; count && skb != queue && !addresses_are_full(reader, out); count--) {
		if (read_field(reader, skb, "sk_buff.prev") != previous) {
			reader->failures++;
			break;
		}
		if (addresses_add(out, skb))
			return -ENOMEM;
		previous = skb;
		skb = read_field(reader, skb, "sk_buff.next");
	}
	return 0;
}

/* The consumer empties the slots behind it only in batches, so this starts at its head. */
static int collect_ring(struct reader *reader, uint64_t ring, struct addresses *out)
{
	const uint64_t slots = read_field(reader, ring, "ptr_ring.queue");
	const uint64_t size = read_field(reader, ring, "ptr_ring.size");
	const uint64_t head = read_field(reader, ring, "ptr_ring.consumer_head");
	const uint64_t producer = read_field(reader, ring, "ptr_ring.producer");
	int err = 0;

	for (uint64_t i = 0; i < size && !err && !addresses_are_full(reader, out); i++) {
		const uint64_t entry = read_slot(reader, slots, (head + i) % size);

		if (!entry || (i && (head + i) % size == producer))
			break;
		if (!(entry & TUN_XDP_FLAG))
			err = addresses_add(out, entry);
	}
	return err;
}

static int collect_once(struct reader *reader, uint64_t queue, enum queue_shape shape,
			struct addresses *out)
{
	switch (shape) {
	case QUEUE_LIST:
		return collect_skb_list(reader, queue, out);
	case QUEUE_CHAIN:
		return collect_chain(reader, read_word(reader, queue), "sk_buff.next", out);
	case QUEUE_TREE:
		return collect_rbtree(reader, queue, "sk_buff.rbnode", out);
	default:
		return collect_ring(reader, queue, out);
	}
}

/*
 * A queue's head was fetched with many others, some time ago. If its first buffer has left since,
 * the way to all the rest is lost, so a walk that fails starts again from a fresh copy.
 */
int collect_skbs(struct reader *reader, uint64_t queue, enum queue_shape shape,
		 struct addresses *out)
{
	const uint64_t failures = reader->failures, oversized = reader->oversized;
	const size_t count = out->list.count;

	for (int left = QUEUE_ATTEMPTS;;) {
		const int err = collect_once(reader, queue, shape, out);
		const uint64_t wasted_steps = reader->wasted_steps;

		if (err || reader->failures == failures || reader->oversized != oversized ||
		    !--left)
			return err;
		reader_forget(reader);
		reader->wasted_steps = wasted_steps; /* they bound the work on a damaged dump */
		reader->failures = failures;
		out->list.count = count;
	}
}

static void claim_frags(const struct skb_claim *claim, uint64_t info)
{
	struct reader *reader = claim->ctx->reader;
	uint64_t count = read_field(reader, info, "skb_shared_info.nr_frags");
	uint64_t frags = field_address(reader, info, "skb_shared_info.frags");
	uint64_t stride = field_bytes(reader, "skb_frag|bio_vec");

	if (count * stride > field_bytes(reader, "skb_shared_info.frags"))
		return;
	/* Device memory has a tagged pointer here, which is no page's. */
	for (uint64_t i = 0; i < count; i++)
		claim_page(
			claim->ctx, claim->id,
			read_field(reader, frags + i * stride, "skb_frag.netmem|bio_vec.bv_page"));
}

/* Claims all but the frag_list, and returns the first buffer of that. */
static uint64_t claim_skb(const struct skb_claim *claim, uint64_t skb)
{
	struct holder_context *ctx = claim->ctx;
	struct reader *reader = ctx->reader;
	uint64_t users = read_field(reader, skb, "sk_buff.users");
	uint64_t fclone = read_field(reader, skb, "sk_buff.fclone");
	uint64_t head = read_field(reader, skb, "sk_buff.head");
	uint64_t info = head + read_field(reader, skb, "sk_buff.end");
	uint64_t object = fclone == SKB_FCLONE_CLONE ?
				  field_container(reader, skb, "sk_buff_fclones.skb2") :
				  skb;

	if (!users || !head)
		return 0;
	if ((users == 1 && fclone == SKB_FCLONE_UNAVAILABLE) ||
	    address_is_new(ctx, &ctx->shared_buffers, object))
		claim_allocation(ctx, claim->id, object);
	if ((users > 1 || read_field(reader, skb, "sk_buff.cloned")) &&
	    !address_is_new(ctx, &ctx->shared_buffers, head))
		return 0;

	if (read_field(reader, skb, "sk_buff.head_frag"))
		claim_buffer(ctx, claim->id, head);
	else
		claim_allocation(ctx, claim->id, head);
	if (!read_field(reader, skb, "sk_buff.data_len"))
		return 0;
	claim_frags(claim, info);
	return read_field(reader, info, "skb_shared_info.frag_list");
}

static int claim_level(const struct skb_claim *claim, const struct addresses *skbs, int depth)
{
	struct reader *reader = claim->ctx->reader;
	AUTO(addresses_free) struct addresses chained = { 0 };
	int err = 0;

	for (size_t i = 0; i < skbs->list.count && !err; i++) {
		addresses_prefetch(reader, skbs, i, field_bytes(reader, "sk_buff"));
		err = collect_chain(reader, claim_skb(claim, skbs->list.items[i]), "sk_buff.next",
				    &chained);
	}
	if (err || !chained.list.count || depth == FRAG_LIST_DEPTH_MAX)
		return err;
	addresses_make_set(&chained);
	return claim_level(claim, &chained, depth + 1);
}

int claim_skbs(struct holder_context *ctx, entry_id id, const struct addresses *skbs)
{
	return claim_level(&(struct skb_claim){ ctx, id }, skbs, 0);
}
