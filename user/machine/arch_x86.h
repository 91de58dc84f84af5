/* SPDX-License-Identifier: MIT */
/* x86-64 page tables and address space. See arch.h. */
#pragma once

#include "machine/page_table.h"

#define ARCH_NAME "x86-64"
#define ARCH_LOCATOR locator_x86
#define TABLE_LEVELS_MAX 5

/* The upper half of every root maps the kernel. */
#define USER_ROOT_END (TABLE_ENTRIES / 2)
#define KERNEL_ROOT_FIRST (TABLE_ENTRIES / 2)

#define ROOT_HAS_OWNER true
#define ROOT_TABLE_OWNER "ptdesc.pt_mm|page.pt_mm"

#define SPACE_SERIAL "mm_struct.context.ctx_id"
#define SPACE_SERIAL_IS_FIXED true
#define THREAD_POINTER "task_struct.thread.fsbase"

#define ARCH_HAS_FAULT_TRACEPOINT true
#define ARCH_HAS_VECTOR_TRACEPOINTS true
#define ARCH_INTERRUPT_ENTRIES "asm_common_interrupt", "asm_sysvec_"

#define ENTRY_ADDRESS_MASK 0x000ffffffffff000ULL
#define ENTRY_PRESENT (1ULL << 0)
#define ENTRY_WRITABLE (1ULL << 1)
#define ENTRY_ACCESSED (1ULL << 5)
#define ENTRY_DIRTY (1ULL << 6)
#define ENTRY_HUGE (1ULL << 7)
#define ENTRY_PROT_NONE (1ULL << 8) /* resident but inaccessible; only while not present */
#define ENTRY_SPECIAL (1ULL << 9)   /* the zero page, or a PFN that no process is charged for */
#define ENTRY_SOFT_DIRTY (1ULL << 11)
/* Two entries that differ only in these map the same page. */
#define ENTRY_USE_BITS (ENTRY_WRITABLE | ENTRY_ACCESSED | ENTRY_DIRTY | ENTRY_SOFT_DIRTY)

#define SWAP_TYPE_SHIFT 59
#define CPU_ENTRY_AREA_BASE 0xfffffe0000000000ULL

static inline struct entry_format arch_entry_format(uint64_t pfn_mask, bool is_new)
{
	(void)is_new;
	return (struct entry_format){ .pfn_mask = pfn_mask };
}

static inline uint64_t arch_kernel_start(unsigned int levels)
{
	return ~0ULL << (level_shift(levels + 1) - 1);
}

/* Room for the struct pages of 46 or 52 address bits, but not into the CPU entry area. */
static inline uint64_t arch_memmap_limit(uint64_t vmemmap, unsigned int levels, uint64_t page_bytes)
{
	const uint64_t room = page_bytes << ((levels == 5 ? 52 : 46) - 12);

	return room < CPU_ENTRY_AREA_BASE - vmemmap ? vmemmap + room : CPU_ENTRY_AREA_BASE;
}

static inline enum entry_kind entry_decode(uint64_t entry, unsigned int level,
					   struct entry_format format, uint64_t *pfn)
{
	bool leaf = level == 1 || (level <= 3 && (entry & ENTRY_HUGE));

	if (entry & ENTRY_PRESENT) {
		*pfn = (entry & format.pfn_mask) >> 12;
		if (!leaf)
			return ENTRY_KIND_TABLE;
	} else if (leaf && (entry & ENTRY_PROT_NONE)) {
		*pfn = (~entry & format.pfn_mask) >> 12; /* inverted against L1TF */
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

static inline bool entry_is_dirty(uint64_t entry)
{
	return entry & ENTRY_DIRTY;
}

/* Each entry has its own accessed bit. */
static inline void entries_spread_accessed(uint64_t entries[TABLE_ENTRIES])
{
	(void)entries;
}
