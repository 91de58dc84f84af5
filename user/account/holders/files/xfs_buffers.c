// SPDX-License-Identifier: MIT
/*
 * XFS caches its metadata in buffers of its own, which no counter shows. How they are indexed
 * changes from release to release, so they are found in their slabs.
 */
#include <linux/magic.h>

#include "account/holders/files/file_identity.h"
#include "account/holders/mm/slab_scan.h"
#include "account/holders/super_blocks.h"

#define BUFFER_PAGES_MAX 4096

struct xfs_mount {
	uint64_t address;
	uint64_t super;
	entry_id idle;
	entry_id busy;
};

struct xfs_mounts {
	ARRAY(struct xfs_mount) list;
};

static void xfs_mounts_free(struct xfs_mounts *mounts)
{
	ARRAY_FREE(&mounts->list);
}

/* From Linux 7.0 the LRU has no reference of its own, and a freed buffer's count is negative. */
static bool is_live(struct reader *reader, uint64_t buffer, bool *idle)
{
	const uint64_t link = field_address(reader, buffer, "xfs:xfs_buf.b_lru");
	const int32_t lru_holds = has_field(reader, "xfs:xfs_buf.b_hold");
	const int32_t holds = (int32_t)read_field(reader, buffer,
						  "xfs:xfs_buf.b_hold|xfs:xfs_buf.b_lockref.count");

	*idle = holds == lru_holds && read_word(reader, link) != link;
	return *idle || holds > 0;
}

static void claim_xfs_buffer(struct holder_context *ctx, const struct xfs_mounts *mounts,
			     uint64_t buffer)
{
	struct reader *reader = ctx->reader;
	const uint64_t address = read_field(reader, buffer, "xfs:xfs_buf.b_mount");
	const struct xfs_mount *mount = NULL;
	entry_id id;
	bool idle;

	ARRAY_FOR_EACH(each, &mounts->list)
		mount = each->address == address ? each : mount;
	if (!mount || !is_live(reader, buffer, &idle) ||
	    read_field(reader, read_field(reader, buffer, "xfs:xfs_buf.b_target"),
		       "xfs:xfs_buftarg.bt_mount") != address)
		return;
	id = idle ? mount->idle : mount->busy;
	holding_of(ctx, id)->count++;
	if (has_field(reader, "xfs:xfs_buf.b_pages"))
		claim_pages(ctx, id, read_field(reader, buffer, "xfs:xfs_buf.b_pages"),
			    MIN(read_field(reader, buffer, "xfs:xfs_buf.b_page_count"),
				BUFFER_PAGES_MAX));
	else
		claim_buffer(ctx, id, read_field(reader, buffer, "xfs:xfs_buf.b_addr"));
}

static void name_buffers(struct file_namer *namer, const struct xfs_mount *mount, bool idle)
{
	struct holder_context *ctx = namer->ctx;
	const entry_id id = idle ? mount->idle : mount->busy;

	hold_as(ctx, id, KIND_XFS_BUFFERS,
		names_format(ctx->names, "%s metadata buffers of %s",
			     idle ? "reclaimable" : "dirty or busy",
			     file_system_name(namer, mount->super)),
		"%s:%s", file_system_device(ctx, mount->super), idle ? "reclaimable" : "busy");
	holding_of(ctx, id)->module = "xfs";
	if (idle)
		ctx->census->tallies.reclaimable_filesystem += holding_of(ctx, id)->bytes;
}

int hold_xfs_buffers(struct holder_context *ctx)
{
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses supers = { 0 };
	AUTO(addresses_free) struct addresses slots = { 0 };
	AUTO(xfs_mounts_free) struct xfs_mounts mounts = { 0 };
	AUTO(file_namer_destroy) struct file_namer namer = { .ctx = ctx };
	int err = collect_super_blocks(ctx, XFS_SUPER_MAGIC, &supers);
	const uint64_t bytes = supers.list.count ? field_bytes(reader, "xfs:xfs_buf") : 0;

	if (err || !bytes)
		return err;
	ARRAY_FOR_EACH(super, &supers.list) {
		struct xfs_mount *mount = ARRAY_PUSH(&mounts.list);

		if (!mount)
			return -ENOMEM;
		mount->address = read_field(reader, *super, "super_block.s_fs_info");
		mount->super = *super;
		mount->idle = ledger_open(ctx->ledger, LINE_CACHE_FILESYSTEM);
		mount->busy = ledger_open(ctx->ledger, LINE_CACHE_FILESYSTEM);
	}
	/* A slot takes far less than the row that the limit of a container allows for. */
	reader->items_max *= 8;
	err = collect_slab_slots(ctx, "xfs_buf", bytes, &slots);
	reader->items_max /= 8;
	for (size_t i = 0; i < slots.list.count; i++) {
		addresses_prefetch(reader, &slots, i, bytes);
		claim_xfs_buffer(ctx, &mounts, slots.list.items[i]);
	}
	ARRAY_FOR_EACH(mount, &mounts.list) {
		name_buffers(&namer, mount, true);
		name_buffers(&namer, mount, false);
	}
	return err;
}
