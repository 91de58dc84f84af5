// SPDX-License-Identifier: MIT
/*
 * Through 6.12 large kmalloc has no page type. The slab counter includes it, so
 * what that has beyond the slabs is taken from the compound pages that no one has claimed.
 */
#include "account/holders/holder.h"

#define LARGE_KMALLOC_PAGES_MIN 4

struct shortfall {
	struct holder_context *ctx;
	entry_id id;
	int64_t bytes;
	int64_t lag_bytes; /* how far the counter may be behind */
};

static bool may_be_kmalloc(__attribute__((unused)) void *context, const struct entry *entry)
{
	return entry->line == LINE_UNACCOUNTED_UNTYPED || entry->line == LINE_KERNEL_OTHER;
}

static int take_block(void *context, __attribute__((unused)) entry_id from, uint64_t pfn,
		      uint64_t pages)
{
	struct shortfall *shortfall = context;
	struct holder_context *ctx = shortfall->ctx;
	int64_t bytes = (int64_t)(pages * PAGE_BYTES);
	/* A block may overshoot by the lag, if that brings the line closer to the counter. */
	int64_t room = shortfall->bytes + MIN(shortfall->lag_bytes, shortfall->bytes);

	if (pages >= LARGE_KMALLOC_PAGES_MIN && bytes <= room &&
	    (read_word(ctx->reader, geometry_struct_page(ctx->reader->geometry, pfn)) &
	     ctx->census->layout.flags.head) &&
	    ledger_claim(ctx->ledger, shortfall->id, pfn))
		shortfall->bytes -= bytes;
	return shortfall->bytes <= 0;
}

int hold_large_kmalloc(struct holder_context *ctx)
{
	const struct census *census = ctx->census;
	struct shortfall shortfall = { .ctx = ctx };

	if (census->layout.types[PAGE_LARGE_KMALLOC].mask || census->before.slab == UNKNOWN)
		return 0;
	shortfall.bytes = MIN(census->before.slab, census->after.slab) -
			  ledger_line_bytes(ctx->ledger, LINE_KERNEL_SLAB);
	ARRAY_FOR_EACH(zone, &census->after.zones)
		shortfall.lag_bytes += zone->drift * (int64_t)PAGE_BYTES;
	shortfall.id = ledger_open(ctx->ledger, LINE_KERNEL_SLAB);
	hold_as(ctx, shortfall.id, KIND_LARGE_KMALLOC, "large kmalloc", "counted");
	holding_of(ctx, shortfall.id)->estimated = true;
	ledger_entry(ctx->ledger, shortfall.id)->wants_owner = true;
	ledger_each_block(ctx->ledger, may_be_kmalloc, take_block, &shortfall);
	return 0;
}
