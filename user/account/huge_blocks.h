/* SPDX-License-Identifier: MIT */
/* Which blocks of the size of a huge page hold a page that compaction cannot move. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HUGE_BLOCK_PAGES 512
#define HUGE_BLOCK_SAMPLES 64

/* Empty when zeroed. */
struct huge_blocks {
	uint64_t spoiled; /* how many have such a page */
	uint64_t next;	  /* the first block that has not been counted */
	/* One such page of every 2^sample_shift-th block. */
	uint64_t samples[HUGE_BLOCK_SAMPLES];
	size_t sample_count;
	unsigned int sample_shift;
};

void huge_blocks_count(struct huge_blocks *blocks, uint64_t pfn, uint64_t pages);

/* Takes unmovable pages in ascending order. */
static inline void huge_blocks_spoil(struct huge_blocks *blocks, uint64_t pfn, uint64_t pages)
{
	if ((pfn + pages - 1) / HUGE_BLOCK_PAGES >= blocks->next)
		huge_blocks_count(blocks, pfn, pages);
}
