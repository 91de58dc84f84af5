/* SPDX-License-Identifier: MIT */
/* The pages of an address space, or of one of its mappings when those are listed. */
#pragma once

#include "account/marks.h"
#include "account/page_parts.h"

_Static_assert(MARK_SHARERS_BITS + PARTS_BITS <= MARK_VALUE_BITS, "a mark has room for both");

/* Weighted sizes are summed in fractions of a byte, so that no rounding is lost. */
#define WEIGHT_SHIFT 40

struct account {
	uint64_t pages[PART_COUNT]; /* unique and shared */
	uint64_t shared_pages;
	unsigned __int128 shared_weight;
	uint64_t swap_pages;
};

/* Of one mapping of a confirmed page. Rounded up, so that its shares never fall short of it. */
static inline uint64_t share_weight(uint32_t mark)
{
	return howmany(PAGE_BYTES << WEIGHT_SHIFT, mark_sharers(mark));
}

void account_add(struct account *to, const struct account *from);

/* For the sweep. Goes up to the first page that the walk did not mark; returns how many came
 * before. */
uint64_t accounts_confirm(struct account *accounts, uint32_t *marks, uint64_t most,
			  unsigned int parts);

/* After it: adds one mapping of each of these pages that it has confirmed as shared. */
void account_add_shares(struct account *account, const uint32_t *marks, uint64_t pages);

/* The same for pages that all have one mark. */
void account_add_alike(struct account *account, uint32_t mark, uint64_t pages);
