/* SPDX-License-Identifier: MIT */
/* Where a machine's memory is. Calibration finds it; it never enters a snapshot. */
#pragma once

#include <linux/types.h>
#include <stdint.h>

#include "base/array.h"
#include "machine/page_table.h"

#define PAGE_SHIFT 12
#define PAGE_BYTES ((uint64_t)1 << PAGE_SHIFT)

/* Per-page state is kept by section, so that a hole costs only a word for each section. */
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

/* Below the first PFN of RAM, the addresses that follow from the two bases may be anything. */
struct geometry {
	uint64_t vmemmap;	    /* address of the struct page of PFN 0 */
	uint64_t struct_page_bytes; /* sizeof(struct page) */
	uint64_t direct_map;	    /* address of physical byte 0 */
	uint64_t root_table_pfn;    /* a root that maps the kernel */
	struct entry_format entries;
	unsigned int table_levels;
	struct pfn_range image;	     /* the kernel as loaded */
	uint64_t code_end;	     /* the PFN after its code and constants */
	ARRAY(struct ram_range) ram; /* ascending, without overlaps */
};

/* NULL if the PFN is not online RAM. */
const struct ram_range *geometry_range(const struct geometry *geometry, uint64_t pfn);
uint64_t geometry_start_pfn(const struct geometry *geometry);
uint64_t geometry_end_pfn(const struct geometry *geometry);
uint64_t geometry_pages(const struct geometry *geometry);
/* Counts the sections that hold RAM, and numbers them from 1 in `places` if that is given. */
size_t geometry_number_sections(const struct geometry *geometry, __u64 *places);
void geometry_free(struct geometry *geometry);

static inline uint64_t geometry_struct_page(const struct geometry *geometry, uint64_t pfn)
{
	return geometry->vmemmap + pfn * geometry->struct_page_bytes;
}

static inline uint64_t geometry_direct(const struct geometry *geometry, uint64_t pfn)
{
	return geometry->direct_map + (pfn << PAGE_SHIFT);
}

/* The struct pages exist for whole sections. */
static inline uint64_t geometry_memmap_start(const struct geometry *geometry)
{
	return geometry_struct_page(geometry, geometry_start_pfn(geometry) & ~(SECTION_PAGES - 1));
}
