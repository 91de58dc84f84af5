// SPDX-License-Identifier: MIT
/* ZFS marks the pages of its ARC, so the sweep has them. Its own counters say how many can go. */
#include "account/holders/holder.h"

int hold_zfs_arc(struct holder_context *ctx)
{
	const int64_t reclaimable = ctx->census->after.arc_reclaimable;
	entry_id all, part;

	if (!ctx->census->tallies.has_arc)
		return 0;
	all = ledger_pool(ctx->ledger, POOL_ZFS_ARC, 0);
	holding_of(ctx, all)->module = "zfs";
	if (reclaimable == UNKNOWN) {
		hold_as(ctx, all, KIND_ZFS_ARC, "ZFS's ARC", "all");
		return 0;
	}
	part = ledger_open(ctx->ledger, LINE_CACHE_FILESYSTEM);
	hold_as(ctx, all, KIND_ZFS_ARC, "ZFS's ARC, in use or below zfs_arc_min", "busy");
	hold_as(ctx, part, KIND_ZFS_ARC, "ZFS's ARC, reclaimable", "reclaimable");
	holding_of(ctx, part)->module = "zfs";
	holding_of(ctx, all)->estimated = holding_of(ctx, part)->estimated = true;
	ctx->census->tallies.reclaimable_filesystem +=
		ledger_move(ctx->ledger, all, part, reclaimable);
	return 0;
}
