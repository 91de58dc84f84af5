/* SPDX-License-Identifier: MIT */
/* For a count of which a part may be on other lines already. */
#pragma once

#include "account/holders/holder.h"

/* Takes no more than is untyped or traced, so it never over-accounts. Pages go first. */
static inline void claim_spare_count(struct holder_context *ctx, entry_id id, int64_t bytes)
{
	int64_t spare = ledger_line_bytes(ctx->ledger, LINE_UNACCOUNTED_UNTYPED);

	ARRAY_FOR_EACH(entry, &ctx->ledger->entries)
		if (entry->pool == POOL_TRACED || entry->pool == POOL_SITE)
			spare += entry->holding.bytes;
	ledger_claim_count(ctx->ledger, id, MIN(bytes, spare));
}
