// SPDX-License-Identifier: MIT
/* zram and zswap. A page of zsmalloc does not say whose it is, so their counts share the pool. */
#include "account/holders/spare_count.h"

static entry_id open_store(struct holder_context *ctx, enum holding_kind kind, const char *name)
{
	entry_id id = ledger_open(ctx->ledger, LINE_KERNEL_COMPRESSED);

	hold_as(ctx, id, kind, name, "%s", name);
	holding_of(ctx, id)->estimated = true;
	return id;
}

int hold_compressed(struct holder_context *ctx)
{
	const struct counters *counters = &ctx->census->after;
	struct ledger *ledger = ctx->ledger;
	entry_id pool = ledger_pool(ledger, POOL_ZSMALLOC, 0);

	hold_as(ctx, pool, KIND_ZSMALLOC, "compressed pages that no device counts", "other");
	ARRAY_FOR_EACH(device, &counters->zram) {
		const char *name = names_format(ctx->names, "/dev/zram%u", device->number);

		ledger_move(ledger, pool, open_store(ctx, KIND_ZRAM, name), device->bytes);
	}
	if (counters->zswap != UNKNOWN && counters->zswap > 0) {
		entry_id id = open_store(ctx, KIND_ZSWAP, "zswap");

		/* With zbud as its allocator, its pages bear no mark at all. */
		claim_spare_count(ctx, id,
				  counters->zswap - ledger_move(ledger, pool, id, counters->zswap));
	}
	return 0;
}
