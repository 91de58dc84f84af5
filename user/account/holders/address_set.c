// SPDX-License-Identifier: MIT
/* A hash set of addresses. */
#include "account/holders/address_set.h"

#include "account/holders/holder.h"
#include "base/hash.h"

struct address_slot {
	UT_hash_handle hh;
	uint64_t address;
};

bool address_is_new(struct holder_context *ctx, struct address_set *set, uint64_t address)
{
	struct address_slot *slot;

	HASH_FIND(hh, set->slots, &address, sizeof(address), slot);
	if (slot)
		return false;
	if (ctx->reader->items_max && HASH_COUNT(set->slots) >= ctx->reader->items_max) {
		ctx->reader->oversized++;
		return false;
	}
	slot = malloc(sizeof(*slot));
	if (slot) {
		slot->address = address;
		HASH_ADD(hh, set->slots, address, sizeof(address), slot);
		if (HASH_ADDED(slot))
			return true;
	}
	free(slot);
	ctx->ledger->exhausted = true;
	return false;
}

void address_set_free(struct address_set *set)
{
	HASH_FREE_ALL(set->slots);
}
