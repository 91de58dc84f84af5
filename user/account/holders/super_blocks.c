// SPDX-License-Identifier: MIT
/* All super blocks are on one list, which any one of them leads to. */
#include "account/holders/super_blocks.h"

#include <linux/magic.h>

#define SUPER_BLOCKS_MAX 1000000
#define OLD_DISK_DEVICE "gendisk.part0.__dev"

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

int collect_super_blocks(struct holder_context *ctx, uint64_t magic, struct addresses *out)
{
	struct reader *reader = ctx->reader;
	const uint64_t type =
		read_field(reader, super_block_by_magic(ctx, magic), "super_block.s_type");

	if (!type)
		return 0;
	return collect_list(reader, field_address(reader, type, "file_system_type.fs_supers"),
			    "super_block.s_instances", out);
}

/* A partition leads to the same disk as the whole device. Before 5.11, part0 is no pointer. */
static bool is_whole_disk(struct reader *reader, uint64_t device, uint64_t disk)
{
	if (has_field(reader, "block_device.bd_partno"))
		return !read_field(reader, device, "block_device.bd_partno");
	return read_field(reader, disk, "gendisk.part0") == device;
}

/* Before Linux 5.11 only an open disk has a block_device. Its siblings among all devices lead on.
 */
static int add_closed_disks(struct reader *reader, struct addresses *disks)
{
	AUTO(addresses_free) struct addresses devices = { 0 };
	const uint64_t known = field_address(reader, disks->list.items[0], OLD_DISK_DEVICE);
	const uint64_t all = read_field(reader, known, "device.kobj.kset");
	int err = collect_list(reader, field_address(reader, all, "kset.list"), "device.kobj.entry",
			       &devices);

	disks->list.count = 0;
	for (size_t i = devices.list.count; i-- && !err;)
		if (read_field(reader, devices.list.items[i], "device.type") ==
		    read_field(reader, known, "device.type"))
			err = addresses_add(disks, field_container(reader, devices.list.items[i],
								   OLD_DISK_DEVICE));
	return err;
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

		if (!err && disk && is_whole_disk(reader, device, disk))
			err = addresses_add(out, disk);
	}
	return !err && out->list.count && has_field(reader, OLD_DISK_DEVICE) ?
		       add_closed_disks(reader, out) :
		       err;
}
