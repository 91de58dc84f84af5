// SPDX-License-Identifier: MIT
/* The buffers of pipes and FIFOs. */
#include <inttypes.h>
#include <linux/magic.h>

#include "account/holders/files/open_files.h"
#include "account/holders/sums.h"
#include "account/decode/path.h"

/* Drained pages that are kept for the next write. Slots of `prealloc` past its count are stale. */
static void claim_spare_pages(struct hunt *hunt, entry_id id, uint64_t pipe)
{
	static const char pages[] = "pipe_inode_info.prealloc.pages|pipe_inode_info.tmp_page";
	struct reader *reader = hunt->reader;
	uint64_t count = field_bytes(reader, pages) / sizeof(uint64_t);

	if (has_field(reader, "pipe_inode_info.prealloc.count"))
		count = MIN(count, read_field(reader, pipe, "pipe_inode_info.prealloc.count"));
	claim_pages(hunt, id, field_address(reader, pipe, pages), count);
}

static void claim_buffers(struct hunt *hunt, entry_id id, uint64_t pipe)
{
	struct reader *reader = hunt->reader;
	uint64_t buffers = read_field(reader, pipe, "pipe_inode_info.bufs");
	uint32_t slots = read_field(reader, pipe, "pipe_inode_info.ring_size");
	uint32_t tail = read_field(reader, pipe, "pipe_inode_info.tail");
	uint32_t used = (uint32_t)read_field(reader, pipe, "pipe_inode_info.head") - tail;

	if (!buffers || !powerof2(slots) || used > slots || used > CONTAINER_ITEMS_MAX)
		return;
	for (uint32_t i = 0; i < used; i++) {
		uint64_t buffer =
			buffers + ((tail + i) & (slots - 1)) * field_bytes(reader, "pipe_buffer");

		claim_page(hunt, id, read_field(reader, buffer, "pipe_buffer.page"));
	}
	claim_spare_pages(hunt, id, pipe);
	if (slots * field_bytes(reader, "pipe_buffer") > PAGE_BYTES)
		claim_allocation(hunt, id, buffers);
}

static void hold_pipe(struct hunt *hunt, const struct open_object *object, uint64_t pipe)
{
	struct reader *reader = hunt->reader;
	entry_id id = hold_open(hunt, LINE_KERNEL_PIPES);
	uint64_t super, number;
	const char *name;
	struct path path;

	claim_buffers(hunt, id, pipe);
	if (!holding_earns_name(hunt, id, object, "pipes"))
		return;
	super = read_field(reader, object->key, "inode.i_sb");
	number = read_field(reader, object->key, "inode.i_ino");
	name = read_field(reader, super, "super_block.s_magic") == PIPEFS_MAGIC ?
		       NULL :
		       path_of_file(reader, object->file, &path);
	hold_as(hunt, id, "pipe",
		name ? name : names_format(hunt->names, "pipe:[%" PRIu64 "]", number),
		"%" PRIu64 ":%" PRIu64, read_field(reader, super, "super_block.s_dev"), number);
}

static void hold_batch(struct hunt *hunt, const struct open_object *const *objects, size_t count)
{
	struct reader *reader = hunt->reader;
	uint64_t pipes[PREFETCH_MAX] = { 0 };

	for (size_t i = 0; i < count; i++)
		pipes[i] = objects[i]->key;
	read_fields(reader, pipes, count, "inode.i_pipe");
	reader_prefetch(reader, pipes, count, field_bytes(reader, "pipe_inode_info"));
	for (size_t i = 0; i < count; i++)
		hold_pipe(hunt, objects[i], pipes[i]);
}

int hold_pipes(struct hunt *hunt)
{
	const struct open_object *batch[PREFETCH_MAX];
	size_t count = 0;

	ARRAY_FOR_EACH(object, &hunt->open_objects) {
		if (object->kind == OPEN_PIPE)
			batch[count++] = object;
		if (count == PREFETCH_MAX) {
			hold_batch(hunt, batch, count);
			count = 0;
		}
	}
	if (count)
		hold_batch(hunt, batch, count);
	return 0;
}
