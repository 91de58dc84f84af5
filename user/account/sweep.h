/* SPDX-License-Identifier: MIT */
/* The state of the sweep, which sweep.c and sweep_user.c share. */
#pragma once

#include "account/decode/memmap_cursor.h"
#include "account/state.h"

struct sweep {
	struct census *census;
	struct reconciler *reconciler;
	struct sheet *sheet;
	uint32_t node;
	struct memmap_cursor *memmap;

	/* Unreferenced pages up to `end` continue the block before them. */
	struct {
		uint64_t next;
		uint64_t end;
		enum line line;
		entry_id entry;
	} open_block;
};

void sweep_post_line(struct sweep *sweep, enum line line, uint64_t pfn, uint64_t pages);
entry_id sweep_post_pool(struct sweep *sweep, enum pool pool, uint64_t key,
			 const struct page_info *page, uint64_t pfn, uint64_t pages);

/* Posts pages that no process maps, by the kind of their block. */
void sweep_post_unmapped(struct sweep *sweep, const struct page_info *page, uint64_t pfn,
			 uint64_t pages);

/* Posts a block that a process might map. `head` is its first PFN, `pfn` the first to post. */
void sweep_post_mappable(struct sweep *sweep, const struct page_info *page, uint64_t head,
			 uint64_t pfn, uint64_t pages);
