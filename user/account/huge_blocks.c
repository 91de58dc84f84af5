// SPDX-License-Identifier: MIT
/* Counts the spoiled blocks, and keeps an even sample of the pages that spoil them. */
#include "account/huge_blocks.h"

#include "base/minmax.h"

static void sample(struct huge_blocks *blocks, uint64_t pfn)
{
	if (blocks->spoiled % (UINT64_C(1) << blocks->sample_shift))
		return;
	if (blocks->sample_count == HUGE_BLOCK_SAMPLES) {
		blocks->sample_count /= 2;
		blocks->sample_shift++;
		for (size_t i = 0; i < blocks->sample_count; i++)
			blocks->samples[i] = blocks->samples[2 * i];
	}
	blocks->samples[blocks->sample_count++] = pfn;
}

void huge_blocks_count(struct huge_blocks *blocks, uint64_t pfn, uint64_t pages)
{
	const uint64_t end = howmany(pfn + pages, HUGE_BLOCK_PAGES);

	/* What fills whole blocks fragments nothing. */
	if (pages < HUGE_BLOCK_PAGES)
		sample(blocks, pfn);
	blocks->spoiled += end - MAX(pfn / HUGE_BLOCK_PAGES, blocks->next);
	blocks->next = end;
}
