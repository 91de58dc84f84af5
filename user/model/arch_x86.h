/* SPDX-License-Identifier: MIT */
/* x86-64 page tables and address space. Level 1 is the last; its entries map single pages. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifndef __x86_64__
#error "memacct supports x86-64 only"
#endif

#define TABLE_SHIFT 9
#define TABLE_ENTRIES (1U << TABLE_SHIFT)
#define TABLE_LEVELS_MAX 5

#define ENTRY_ADDRESS_MASK 0x000ffffffffff000ULL
#define ENTRY_PRESENT (1ULL << 0)
#define ENTRY_ACCESSED (1ULL << 5)
#define ENTRY_DIRTY (1ULL << 6)
#define ENTRY_HUGE (1ULL << 7)
#define ENTRY_PROT_NONE (1ULL << 8) /* resident but inaccessible; only while not present */
#define ENTRY_SPECIAL (1ULL << 9)   /* the zero page, or a frame that no process is charged for */

/* The types from here up are migration, poison and marker entries (MAX_SWAPFILES at its least). */
#define SWAP_TYPES 23
#define SWAP_TYPE_SHIFT 59

#define DIRECT_MAP_ALIGN (1ULL << 30)

/* page_pool's signature: 0x40 over the poison offset, around bits that hold a DMA index. */
#define POOL_MAGIC 0xdead000000000040ULL
#define POOL_MAGIC_MASK 0xffffff800000007cULL

/* The root table's descriptor points back to its address space. */
#define ROOT_TABLE_OWNER "ptdesc.pt_mm|page.pt_mm"

enum entry_kind {
	ENTRY_KIND_NONE,
	ENTRY_KIND_TABLE,
	ENTRY_KIND_PAGE,
	ENTRY_KIND_SWAP,
};

static inline unsigned int level_shift(unsigned int level)
{
	return 12 + TABLE_SHIFT * (level - 1);
}

static inline uint64_t arch_kernel_start(unsigned int levels)
{
	return ~0ULL << (level_shift(levels + 1) - 1);
}

/* With five levels the direct map starts below the addresses that four can express. */
static inline unsigned int arch_table_levels(uint64_t direct_map)
{
	return direct_map < arch_kernel_start(4) ? 5 : 4;
}

static inline enum entry_kind entry_decode(uint64_t entry, unsigned int level, uint64_t pfn_mask,
					   uint64_t *pfn)
{
	bool leaf = level == 1 || (level <= 3 && (entry & ENTRY_HUGE));

	if (entry & ENTRY_PRESENT) {
		*pfn = (entry & pfn_mask) >> 12;
		if (!leaf)
			return ENTRY_KIND_TABLE;
	} else if (leaf && (entry & ENTRY_PROT_NONE)) {
		*pfn = (~entry & pfn_mask) >> 12; /* inverted against L1TF */
	} else {
		/* Some processors set these two bits in empty entries. */
		bool empty = !(entry & ~(ENTRY_ACCESSED | ENTRY_DIRTY));

		return level == 1 && !empty && entry >> SWAP_TYPE_SHIFT < SWAP_TYPES ?
			       ENTRY_KIND_SWAP :
			       ENTRY_KIND_NONE;
	}
	if (entry & ENTRY_SPECIAL)
		return ENTRY_KIND_NONE;
	*pfn &= ~0ULL << (TABLE_SHIFT * (level - 1));
	return ENTRY_KIND_PAGE;
}
