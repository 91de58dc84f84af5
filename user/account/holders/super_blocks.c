// SPDX-License-Identifier: MIT
/* All super blocks are on one list, which any one of them leads to. */
#include "account/holders/super_blocks.h"

#include <linux/magic.h>

#define SUPER_BLOCKS_MAX 1000000

uint64_t super_block_by_magic(struct holder_context *ctx, uint64_t magic)
{
	struct reader *reader = ctx->reader;
	const uint64_t own = ctx->roots->super_block;
	uint64_t block = own, landmark = own;

	/* Backwards, as the kernel's mounts are older than any other. */
	for (size_t i = 0; block && i < SUPER_BLOCKS_MAX; i++) {
		if (read_field(reader, block, "super_block.s_magic") == magic)
			return block;
		block = field_container(reader,
					read_field(reader, block, "super_block.s_list.prev"),
					"super_block.s_list");
		/* A block that is freed under the walk can lead into a loop that lacks our own. */
		if (block == own || block == landmark)
			break;
		if (powerof2(i))
			landmark = block;
	}
	return 0;
}

int collect_disks(struct holder_context *ctx, struct addresses *out)
{
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses inodes = { 0 };
	uint64_t block = super_block_by_magic(ctx, BDEVFS_MAGIC);
	int err = collect_list(reader, field_address(reader, block, "super_block.s_inodes"),
			       "inode.i_sb_list", &inodes);

	ARRAY_FOR_EACH(inode, &inodes.list) {
		uint64_t device = field_address(
			reader, field_container(reader, *inode, "bdev_inode.vfs_inode"),
			"bdev_inode.bdev");
		uint64_t disk = read_field(reader, device, "block_device.bd_disk");

		/* A partition leads to the same disk as the whole device. */
		if (!err && read_field(reader, disk, "gendisk.part0") == device)
			err = addresses_add(out, disk);
	}
	return err;
}
