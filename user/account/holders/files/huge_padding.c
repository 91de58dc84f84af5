// SPDX-License-Identifier: MIT
/* Sums the padding of a tmpfs, and names the mount option that causes it. */
#include "account/holders/files/huge_padding.h"

#include <linux/magic.h>

#include "account/holders/namespaces/keepers.h"
#include "base/text.h"

/* Less may be from fallocate(), or from a folio that is only a little larger than its file. */
#define PADDING_BYTES_MIN ((int64_t)64 << 10)
#define MOUNTS_MAX 1024

static const char *huge_option(struct reader *reader, uint64_t super)
{
	static const char *const options[] = {
		[SHMEM_HUGE_ALWAYS] = "always",
		[SHMEM_HUGE_WITHIN_SIZE] = "within_size",
		[SHMEM_HUGE_ADVISE] = "advise",
	};
	uint64_t huge;

	if (read_field(reader, super, "super_block.s_magic") != TMPFS_MAGIC ||
	    !has_field(reader, "shmem_sb_info.huge"))
		return NULL;
	huge = read_field(reader, read_field(reader, super, "super_block.s_fs_info"),
			  "shmem_sb_info.huge");
	return huge < ARRAY_SIZE(options) ? options[huge] : NULL;
}

static struct padding *padding_of(struct paddings *paddings, struct holder_context *ctx,
				  uint64_t super, const char *option)
{
	struct padding *added;

	ARRAY_FOR_EACH(padding, &paddings->list)
		if (padding->super == super)
			return padding;
	added = paddings->list.count < MOUNTS_MAX ? ARRAY_PUSH(&paddings->list) : NULL;
	if (added)
		*added = (struct padding){ super, ledger_open(ctx->ledger, LINE_CACHE_SHMEM), 0,
					   option };
	return added;
}

int64_t paddings_take(struct paddings *paddings, struct holder_context *ctx,
		      const struct file_part *part, int64_t unmapped, int64_t mapped)
{
	struct padding *padding;
	const char *option;
	int64_t size, bytes;

	if (part->class != FILE_SHMEM || !part->inode || unmapped < PADDING_BYTES_MIN)
		return 0;
	option = huge_option(ctx->reader, part->super);
	if (!option)
		return 0;
	size = (int64_t)read_field(ctx->reader, part->inode, "inode.i_size");
	if (size < 0 || size > unmapped + mapped)
		return 0;
	bytes = MIN(unmapped + mapped - (int64_t)roundup(size, PAGE_BYTES), unmapped);
	padding = bytes < PADDING_BYTES_MIN ? NULL : padding_of(paddings, ctx, part->super, option);
	if (!padding)
		return 0;
	padding->file_bytes += size;
	holding_of(ctx, padding->id)->bytes += bytes;
	holding_of(ctx, padding->id)->count++;
	ledger_note_charge(ctx->ledger, padding->id, part->memcg_data);
	return bytes;
}

int paddings_hold(const struct paddings *paddings, struct file_namer *namer)
{
	struct holder_context *ctx = namer->ctx;
	int err = 0;

	ARRAY_FOR_EACH(padding, &paddings->list) {
		const bool internal =
			read_field(ctx->reader, padding->super, "super_block.s_flags") &
			SB_KERNMOUNT;

		hold_as(ctx, padding->id, KIND_TMPFS_PADDING,
			names_format(ctx->names,
				     "files of %s in all, padded to huge pages by %s=%s on %s",
				     text_size(padding->file_bytes).text,
				     internal ? "shmem_enabled" : "huge", padding->option,
				     internal ? "shared memory" :
						file_system_name(namer, padding->super)),
			"%s", file_system_device(ctx, padding->super));
		if (!err && ctx->keepers)
			err = references_add_mounters(&holding_of(ctx, padding->id)->references,
						      ctx, padding->super);
	}
	return err;
}

void paddings_free(struct paddings *paddings)
{
	ARRAY_FREE(&paddings->list);
}
