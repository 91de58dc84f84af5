// SPDX-License-Identifier: MIT
/* How full each tmpfs is, in any mount namespace, by the counters of its super block. */
#include <linux/magic.h>
#include <sys/mount.h>

#include "account/holders/files/file_identity.h"
#include "survey/tunables.h"

#define LIMIT_MAX (INT64_C(1) << 40)
/* Linux 6.6 ("tmpfs: track free_ispace instead of free_inodes") counts this for each inode. */
#define BOGO_INODE_SIZE 1024

static int add_if_used(struct holder_context *ctx, uint64_t super, struct limit limit)
{
	AUTO(file_namer_destroy) struct file_namer namer = { .ctx = ctx };

	if (!tmpfs_limit_is_notable(ctx->census->snapshot, &limit))
		return 0;
	limit.scope = file_system_name(&namer, super);
	return snapshot_add_limit(ctx->census->snapshot, limit);
}

static int note_mount(struct holder_context *ctx, uint64_t super)
{
	struct reader *reader = ctx->reader;
	const uint64_t info = read_field(reader, super, "super_block.s_fs_info");
	const int64_t pages = (int64_t)read_field(reader, info, "shmem_sb_info.max_blocks");
	const int64_t used = (int64_t)read_field(reader, info, "shmem_sb_info.used_blocks.count");
	const int64_t inodes = (int64_t)read_field(reader, info, "shmem_sb_info.max_inodes");
	const uint64_t spare =
		read_field(reader, info, "shmem_sb_info.free_ispace|shmem_sb_info.free_inodes") /
		(has_field(reader, "shmem_sb_info.free_ispace") ? BOGO_INODE_SIZE : 1);
	int err = 0;

	if (pages > 0 && pages < LIMIT_MAX && used > 0 && used < LIMIT_MAX)
		err = add_if_used(ctx, super,
				  (struct limit){ .kind = LIMIT_TMPFS,
						  .used = used * (int64_t)PAGE_BYTES,
						  .limit = pages * (int64_t)PAGE_BYTES,
						  .estimated = true });
	if (!err && inodes > 0 && inodes < LIMIT_MAX && spare < (uint64_t)inodes)
		err = add_if_used(ctx, super,
				  (struct limit){ .kind = LIMIT_TMPFS_INODES,
						  .used = inodes - (int64_t)spare,
						  .limit = inodes });
	return err;
}

int note_tmpfs_limits(struct holder_context *ctx)
{
	AUTO(addresses_free) struct addresses supers = { 0 };
	struct reader *reader = ctx->reader;
	/* The list's own head is taken for a block too, and has no such magic. */
	const uint64_t start = field_address(reader, ctx->roots->super_block, "super_block.s_list");
	int err = 0;

	if (ctx->roots->super_block && has_field(reader, "shmem_sb_info"))
		err = collect_list(reader, start, "super_block.s_list", &supers);
	ARRAY_FOR_EACH(super, &supers.list)
		if (!err && read_field(reader, *super, "super_block.s_magic") == TMPFS_MAGIC &&
		    !(read_field(reader, *super, "super_block.s_flags") &
		      (MS_RDONLY | SB_KERNMOUNT)))
			err = note_mount(ctx, *super);
	return err;
}
