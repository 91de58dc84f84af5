// SPDX-License-Identifier: MIT
/* Files that stay open without a file descriptor, so that the holders that follow name them too. */
#include <linux/magic.h>
#include <linux/major.h>

#include "account/decode/untyped.h"
#include "account/holders/super_blocks.h"
#include "account/holders/files/open_files.h"
#include "account/decode/vma.h"

#define REGISTERED_FILES_MAX (1U << 20)

static int add_registered_rings(struct holder_context *ctx, const struct task *task, uint64_t state)
{
	struct reader *reader = ctx->reader;
	uint64_t rings, count;
	int err = 0;

	/* They came with Linux 5.18. */
	if (!has_field(reader, "io_uring_task.registered_rings"))
		return 0;
	rings = field_address(reader, state, "io_uring_task.registered_rings");
	count = field_bytes(reader, "io_uring_task.registered_rings") / sizeof(uint64_t);
	for (uint64_t i = 0; i < count && !err; i++)
		if (read_slot(reader, rings, i))
			err = open_files_add(ctx, read_slot(reader, rings, i), task->pid, -1,
					     "registered ring");
	return err;
}

static int add_mapped_rings(struct holder_context *ctx, const struct task *task)
{
	struct reader *reader = ctx->reader;
	AUTO(vmas_free) struct vmas vmas = { 0 };
	int err = vmas_read(reader, task->mm, &vmas);

	ARRAY_FOR_EACH(vma, &vmas.list) {
		uint64_t inode = read_field(reader, vma->file, "file.f_inode");
		uint64_t block = read_field(reader, inode, "inode.i_sb");

		if (!err && read_field(reader, block, "super_block.s_magic") == ANON_INODE_FS_MAGIC)
			err = open_files_add(ctx, vma->file, task->pid, -1, "mapping");
	}
	return err;
}

/* Reading every mapping would be slow: only a process that used io_uring or pins is searched. */
static int add_closed_rings(struct holder_context *ctx, const struct thread_group *group,
			    bool has_pins, const uint64_t *states)
{
	bool search = has_pins;
	int err = 0;

	for (size_t i = 0; states && i < group->count && !err; i++) {
		if (states[i])
			err = add_registered_rings(ctx, group->live, states[i]);
		search |= states[i] != 0;
	}
	return search && !err ? add_mapped_rings(ctx, group->live) : err;
}

static int add_all_closed_rings(struct holder_context *ctx)
{
	struct census *census = ctx->census;
	const bool has_rings = has_field(ctx->reader, "task_struct.io_uring");
	AUTO(memory_free)
	uint64_t *states = has_rings ? threads_read(census, "task_struct.io_uring") : NULL;
	AUTO(memory_free) uint64_t *pins = groups_read_spaces(census, "mm_struct.pinned_vm");
	int err = pins && (states || !has_rings) ? 0 : -ENOMEM;

	for (size_t i = 0; i < census->groups.count && !err; i++) {
		const struct thread_group *group = &census->groups.items[i];

		if (group->live->mm)
			err = add_closed_rings(ctx, group, pins[i],
					       states ? group_values(census, group, states) : NULL);
	}
	return err;
}

static int add_registered_files(struct holder_context *ctx, const struct open_object *ring)
{
	struct reader *reader = ctx->reader;
	bool in_nodes = has_field(reader, "io_ring_ctx.file_table.data");
	uint64_t context = read_field(reader, ring->file, "file.private_data");
	uint64_t table = read_field(
		reader, context, "io_ring_ctx.file_table.data.nodes|io_ring_ctx.file_table.files");
	uint64_t count = read_field(reader, context,
				    "io_ring_ctx.file_table.data.nr|io_ring_ctx.nr_user_files");
	AUTO(addresses_free) struct addresses files = { 0 };
	int err = 0;

	for (uint64_t i = 0; i < MIN(count, REGISTERED_FILES_MAX) && !err; i++) {
		uint64_t slot = read_slot(reader, table, i);
		uint64_t file = in_nodes ? read_field(reader, slot, "io_rsrc_node.file_ptr") : slot;

		if (file && !addresses_are_full(reader, &files))
			err = addresses_add(&files, file & ~FFS_FLAGS);
	}
	return err ?: open_files_add_for_openers(ctx, ring, &files, "io_uring");
}

static uint64_t backing_file(struct reader *reader, uint64_t disk)
{
	const uint64_t device = read_field(reader, disk, "gendisk.private_data");

	if (!has_field(reader, "loop:loop_device.lo_backing_file"))
		return untyped_find_file(reader, device);
	return read_field(reader, device, "loop:loop_device.lo_backing_file");
}

static int add_loop_files(struct holder_context *ctx)
{
	AUTO(addresses_free) struct addresses disks = { 0 };
	int err = collect_disks(ctx, &disks);

	ARRAY_FOR_EACH(disk, &disks.list) {
		bool is_loop = read_field(ctx->reader, *disk, "gendisk.major") == LOOP_MAJOR;
		uint64_t file = is_loop ? backing_file(ctx->reader, *disk) : 0;

		if (file && !err)
			err = open_files_add(ctx, file, 0, -1, "loop device");
	}
	return err;
}

int hold_kernel_files(struct holder_context *ctx)
{
	int err = add_loop_files(ctx);

	if (!err)
		err = add_all_closed_rings(ctx);
	if (!err)
		err = open_files_flush(ctx);
	for (size_t i = 0; i < ctx->open_objects.count && !err; i++) {
		const struct open_object object = ctx->open_objects.items[i];

		if (open_object_is(&object, "[io_uring]"))
			err = add_registered_files(ctx, &object);
	}
	return err ? err : open_files_flush(ctx);
}
