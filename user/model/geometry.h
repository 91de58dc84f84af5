/* SPDX-License-Identifier: MIT */
/* Where a machine's memory is. Calibration finds it; it never enters a snapshot. */
#pragma once

#include <stdint.h>

#include "base/array.h"

#define PAGE_SHIFT 12
#define PAGE_BYTES ((uint64_t)1 << PAGE_SHIFT)

/* Per-page state is kept by section, so that holes in the address space cost nothing. */
#define SECTION_SHIFT 15
#define SECTION_PAGES ((uint64_t)1 << SECTION_SHIFT)

struct pfn_range {
	uint64_t start;
	uint64_t end; /* exclusive */
};

/* Online RAM on one node. */
struct ram_range {
	uint64_t start;
	uint64_t end;
	uint32_t node; /* its id */
};

struct geometry {
	uint64_t vmemmap;	   /* address of the descriptor of PFN 0 */
	uint64_t descriptor_bytes; /* sizeof(struct page) */
	uint64_t direct_map;	   /* address of physical byte 0 */
	uint64_t entry_pfn_mask;   /* the address bits of a page-table entry */
	unsigned int table_levels;
	ARRAY(struct ram_range) ram; /* ascending, without overlaps */
};
