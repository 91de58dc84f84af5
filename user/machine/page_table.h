/* SPDX-License-Identifier: MIT */
/* What page tables have in common. Level 1 is the last; its entries map single pages. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TABLE_SHIFT 9
#define TABLE_ENTRIES (1U << TABLE_SHIFT)

/* The types from here up are migration, poison and marker entries (MAX_SWAPFILES at its least). */
#define SWAP_TYPES 23

enum entry_kind {
	ENTRY_KIND_NONE,
	ENTRY_KIND_TABLE,
	ENTRY_KIND_PAGE,
	ENTRY_KIND_SWAP,
};

/* What varies within one architecture. Calibration finds it. */
struct entry_format {
	uint64_t pfn_mask; /* the address bits */
	/* Only where kernels differ in them: */
	uint64_t resident_bits; /* any of these says that an invalid entry has a page */
	uint64_t swap_type_shift;
};

static inline unsigned int level_shift(unsigned int level)
{
	return 12 + TABLE_SHIFT * (level - 1);
}
