// SPDX-License-Identifier: MIT
/* The buffers of pipes and FIFOs. */
#include <inttypes.h>
#include <linux/magic.h>

#include "account/holders/files/open_files.h"
#include "account/holders/sums.h"
#include "account/decode/path.h"

/* Drained pages that are kept for the next write. Slots of `prealloc` past its count are stale. */
static void claim_spare_pages(struct holder_context *ctx, entry_id id, uint64_t pipe)
{
	static const char pages[] = "pipe_inode_info.prealloc.pages|pipe_inode_info.tmp_page";
	struct reader *reader = ctx->reader;
	uint64_t count = field_bytes(reader, pages) / sizeof(uint64_t);

	if (has_field(reader, "pipe_inode_info.prealloc.count"))
		count = MIN(count, read_field(reader, pipe, "pipe_inode_info.prealloc.count"));
	claim_pages(ctx, id, field_address(reader, pipe, pages), count);
}

static void claim_buffers(struct holder_context *ctx, entry_id id, uint64_t pipe)
{
	struct reader *reader = ctx->reader;
	uint64_t buffers = read_field(reader, pipe, "pipe_inode_info.bufs");
	uint32_t slots = read_field(reader, pipe, "pipe_inode_info.ring_size");
	uint32_t tail = read_field(reader, pipe, "pipe_inode_info.tail");
	uint32_t used = (uint32_t)read_field(reader, pipe, "pipe_inode_info.head") - tail;

	if (!buffers || !powerof2(slots) || used > slots || used > CONTAINER_ITEMS_MAX)
		return;
	for (uint32_t i = 0; i < used; i++) {
		uint64_t buffer =
			buffers + ((tail + i) & (slots - 1)) * field_bytes(reader, "pipe_buffer");

		claim_page(ctx, id, read_field(reader, buffer, "pipe_buffer.page"));
	}
	claim_spare_pages(ctx, id, pipe);
	if (slots * field_bytes(reader, "pipe_buffer") > PAGE_BYTES)
		claim_allocation(ctx, id, buffers);
}

static void hold_pipe(struct holder_context *ctx, const struct open_object *object, uint64_t pipe)
{
	struct reader *reader = ctx->reader;
	entry_id id = hold_open(ctx, LINE_KERNEL_PIPES);
	uint64_t super, number;
	const char *name;
	struct path path;

	claim_buffers(ctx, id, pipe);
	if (!holding_earns_name(ctx, id, object, "pipes"))
		return;
	super = read_field(reader, object->key, "inode.i_sb");
	number = read_field(reader, object->key, "inode.i_ino");
	name = read_field(reader, super, "super_block.s_magic") == PIPEFS_MAGIC ?
		       NULL :
		       path_of_file(reader, object->file, &path);
	hold_as(ctx, id, KIND_PIPE,
		name ? name : names_format(ctx->names, "pipe:[%" PRIu64 "]", number),
		"%" PRIu64 ":%" PRIu64, read_field(reader, super, "super_block.s_dev"), number);
}

static void hold_batch(struct holder_context *ctx, const struct open_object *const *objects,
		       size_t count)
{
	struct reader *reader = ctx->reader;
	uint64_t pipes[PREFETCH_MAX] = { 0 };

	for (size_t i = 0; i < count; i++)
		pipes[i] = objects[i]->key;
	read_fields(reader, pipes, count, "inode.i_pipe");
	reader_prefetch(reader, pipes, count, field_bytes(reader, "pipe_inode_info"));
	for (size_t i = 0; i < count; i++)
		hold_pipe(ctx, objects[i], pipes[i]);
}

int hold_pipes(struct holder_context *ctx)
{
	const struct open_object *batch[PREFETCH_MAX];
	size_t count = 0;

	ARRAY_FOR_EACH(object, &ctx->open_objects) {
		if (object->kind == OPEN_PIPE)
			batch[count++] = object;
		if (count == PREFETCH_MAX) {
			hold_batch(ctx, batch, count);
			count = 0;
		}
	}
	if (count)
		hold_batch(ctx, batch, count);
	return 0;
}
