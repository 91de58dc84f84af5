// SPDX-License-Identifier: MIT
/* io_uring: registered buffers, and the rings themselves, as far as no process maps them. */
#include <inttypes.h>

#include "account/holders/files/open_files.h"
#include "account/holders/sums.h"

/* The kernel's limits: buffers in one ring, and pages in one buffer. */
#define BUFFERS_MAX (1U << 16)
#define BUFFER_PAGES_MAX (1U << 22)

struct ring {
	struct holder_context *ctx;
	uint64_t context;
	entry_id pinned; /* pages that a process gave it */
	entry_id own;	 /* pages that the kernel allocated */
};

static uint64_t context_field(const struct ring *ring, const char *path)
{
	return read_field(ring->ctx->reader, ring->context, path);
}

static void claim_registered_buffer(const struct ring *ring, uint64_t buffer)
{
	struct reader *reader = ring->ctx->reader;
	uint64_t count =
		MIN(read_field(reader, buffer, "io_mapped_ubuf.nr_bvecs"), BUFFER_PAGES_MAX);
	uint64_t vector = field_address(reader, buffer, "io_mapped_ubuf.bvec");

	for (uint64_t i = 0; i < count; i++, vector += field_bytes(reader, "bio_vec")) {
		uint64_t start = read_field(reader, vector, "bio_vec.bv_offset"), pfn;
		uint64_t end = start + read_field(reader, vector, "bio_vec.bv_len");

		if (!reader_page_pfn(reader, read_field(reader, vector, "bio_vec.bv_page"), &pfn))
			return;
		/* One vector can span a huge page, of which parts may still be mapped. */
		for (uint64_t page = start / PAGE_BYTES; page * PAGE_BYTES < end; page++)
			claim_page(ring->ctx, ring->pinned,
				   geometry_struct_page(reader->geometry, pfn + page));
	}
}

static void claim_registered_buffers(const struct ring *ring)
{
	struct reader *reader = ring->ctx->reader;
	bool in_nodes = has_field(reader, "io_ring_ctx.buf_table");
	uint64_t table = context_field(ring, "io_ring_ctx.buf_table.nodes|io_ring_ctx.user_bufs");
	uint64_t count = context_field(ring, "io_ring_ctx.buf_table.nr|io_ring_ctx.nr_user_bufs");

	for (uint64_t i = 0; i < MIN(count, BUFFERS_MAX); i++) {
		uint64_t slot = read_slot(reader, table, i);

		claim_registered_buffer(
			ring, in_nodes ? read_field(reader, slot, "io_rsrc_node.buf") : slot);
	}
}

/* A queue is one block or one vmap area, of the kernel's pages or of a process's. */
static void claim_queue(const struct ring *ring, uint64_t address)
{
	struct ledger *ledger = ring->ctx->ledger;
	enum pool pool;
	uint64_t pfn;

	if (!reader_pfn(ring->ctx->reader, address, &pfn))
		return;
	pool = ledger_entry(ledger, ledger_entry_of(ledger, pfn))->pool;
	claim_buffer(ring->ctx,
		     pool == POOL_ORPHANS || pool == POOL_THP_WASTE ? ring->pinned : ring->own,
		     address);
}

static void claim_buffer_ring(const struct ring *ring, uint64_t group)
{
	struct reader *reader = ring->ctx->reader;
	uint64_t pages = read_field(reader, group,
				    "io_buffer_list.region.nr_pages|io_buffer_list.buf_nr_pages");

	if (!pages)
		return;
	claim_queue(ring, read_field(reader, group, "io_buffer_list.buf_ring"));
	/* With the array of groups came scattered user pages that the kernel did not map. */
	if (has_field(reader, "io_ring_ctx.io_bl"))
		claim_pages(ring->ctx, ring->pinned,
			    read_field(reader, group, "io_buffer_list.buf_pages"), pages);
}

static int claim_buffer_rings(const struct ring *ring)
{
	struct reader *reader = ring->ctx->reader;
	AUTO(addresses_free) struct addresses groups = { 0 };
	uint64_t array = has_field(reader, "io_ring_ctx.io_bl") ?
				 context_field(ring, "io_ring_ctx.io_bl") :
				 0;
	int err = collect_xarray(
		reader, field_address(reader, ring->context, "io_ring_ctx.io_bl_xa"), &groups);

	for (uint64_t i = 0; array && i < BGID_ARRAY; i++)
		claim_buffer_ring(ring, array + i * field_bytes(reader, "io_buffer_list"));
	ARRAY_FOR_EACH(group, &groups.list)
		claim_buffer_ring(ring, *group);
	return err;
}

static int claim_ring(struct holder_context *ctx, const struct open_object *object)
{
	struct reader *reader = ctx->reader;
	uint64_t inode =
		read_field(reader, read_field(reader, object->file, "file.f_inode"), "inode.i_ino");
	struct ring ring = {
		.ctx = ctx,
		.context = read_field(reader, object->file, "file.private_data"),
		.pinned = hold_open(ctx, LINE_KERNEL_PINNED),
		.own = hold_open(ctx, LINE_KERNEL_DRIVERS),
	};
	int err;

	claim_registered_buffers(&ring);
	claim_queue(&ring, context_field(&ring, "io_ring_ctx.rings"));
	claim_queue(&ring, context_field(&ring, "io_ring_ctx.sq_sqes"));
	/* They came with Linux 5.19. */
	err = has_field(reader, "io_ring_ctx.io_bl_xa") ? claim_buffer_rings(&ring) : 0;
	if (holding_earns_name(ctx, ring.pinned, object, "sets of io_uring buffers"))
		hold_as(ctx, ring.pinned, KIND_IO_URING, "buffers registered with an io_uring",
			"%" PRIu64, inode);
	if (holding_earns_name(ctx, ring.own, object, "io_urings"))
		hold_as(ctx, ring.own, KIND_IO_URING, "queues of an io_uring", "%" PRIu64 ":queues",
			inode);
	return err;
}

int hold_io_urings(struct holder_context *ctx)
{
	int err = 0;

	ARRAY_FOR_EACH(object, &ctx->open_objects)
		if (!err && open_object_is(object, "[io_uring]"))
			err = claim_ring(ctx, object);
	return err;
}
