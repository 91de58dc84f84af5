/* SPDX-License-Identifier: MIT */
/* Which parts of a process's resident size a mapped page counts in. */
#pragma once

#include "account/decode/page.h"

enum page_part {
	/* A page is in one of these. */
	PART_ANON,
	PART_FILE,
	PART_SHMEM,
	PART_HUGETLB,
	PART_SORTS,
	/* And in any of these. */
	PART_HUGE = PART_SORTS,
	PART_LOCKED,
	PART_LAZY_FREE,
	PART_COUNT,
};

/* A page's parts as five bits: its sort in the lowest two, then one for each of the others. */
#define PARTS_BITS 5
#define PART_BIT(part) ((unsigned int)PART_SORTS << ((part)-PART_SORTS))

static inline unsigned int page_parts(const struct page_info *page, bool mapped_as_huge)
{
	unsigned int parts = PART_FILE; /* a driver's pages too, as in smaps */

	if (page->kind == PAGE_HUGETLB)
		return PART_HUGETLB | PART_BIT(PART_HUGE);
	if (page->kind == PAGE_ANON || page->kind == PAGE_SHMEM)
		parts = page->kind == PAGE_ANON ? PART_ANON : PART_SHMEM;
	return parts | (mapped_as_huge ? PART_BIT(PART_HUGE) : 0) |
	       (page->locked ? PART_BIT(PART_LOCKED) : 0) |
	       (page->lazy_free ? PART_BIT(PART_LAZY_FREE) : 0);
}

static inline void parts_count(uint64_t counts[PART_COUNT], unsigned int parts, uint64_t pages)
{
	counts[parts % PART_SORTS] += pages;
	for (int part = PART_SORTS; parts >= PART_SORTS && part < PART_COUNT; part++)
		if (parts & PART_BIT(part))
			counts[part] += pages;
}
