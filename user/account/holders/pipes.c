// SPDX-License-Identifier: MIT
/* The buffers of pipes and FIFOs. */
#include <inttypes.h>
#include <linux/magic.h>

#include "account/holders/open_files.h"
#include "account/path.h"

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
	/* Drained pages that are kept for the next write. */
	claim_pages(hunt, id, field_address(reader, pipe, "pipe_inode_info.tmp_page"),
		    field_bytes(reader, "pipe_inode_info.tmp_page") / sizeof(uint64_t));
	if (slots * field_bytes(reader, "pipe_buffer") > PAGE_BYTES)
		claim_allocation(hunt, id, buffers);
}

int hold_pipes(struct hunt *hunt)
{
	struct reader *reader = hunt->reader;

	ARRAY_FOR_EACH(object, &hunt->open_objects) {
		uint64_t super, number;
		const char *name;
		struct path path;
		entry_id id;

		if (object->kind != OPEN_PIPE)
			continue;
		super = read_field(reader, object->key, "inode.i_sb");
		number = read_field(reader, object->key, "inode.i_ino");
		name = read_field(reader, super, "super_block.s_magic") == PIPEFS_MAGIC ?
			       NULL :
			       path_of_file(reader, object->file, &path);
		id = hold_open_object(hunt, object, LINE_KERNEL_PIPES);
		hold_as(hunt, id, "pipe",
			name ? name : names_format(hunt->names, "pipe:[%" PRIu64 "]", number),
			"%" PRIu64 ":%" PRIu64, read_field(reader, super, "super_block.s_dev"),
			number);
		claim_buffers(hunt, id, read_field(reader, object->key, "inode.i_pipe"));
	}
	return 0;
}
