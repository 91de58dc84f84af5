/* SPDX-License-Identifier: MIT */
/* arm64 page tables and address space, with 4 KiB pages and 48-bit addresses. See arch.h. */
#pragma once

#include "machine/page_table.h"

#define ARCH_NAME "arm64"
#define ARCH_LOCATOR locator_arm64
#define TABLE_LEVELS_MAX 4

/* The kernel has a root of its own. */
#define USER_ROOT_END TABLE_ENTRIES
#define KERNEL_ROOT_FIRST 0

#define ROOT_HAS_OWNER false
#define ROOT_TABLE_OWNER ""

/* The ASID with its generation: given at the first switch, and anew when ASIDs have run out. */
#define SPACE_SERIAL "mm_struct.context.id"
#define SPACE_SERIAL_IS_FIXED false
#define THREAD_POINTER "task_struct.thread.uw.tp_value"

#define ARCH_HAS_FAULT_TRACEPOINT false
#define ARCH_HAS_VECTOR_TRACEPOINTS false /* timers and IPIs pass irq_handler_entry */
#define ARCH_INTERRUPT_ENTRIES "el1h_64_irq", "el0t_64_irq", "el0t_32_irq"

#define ENTRY_ADDRESS_MASK 0x0000fffffffff000ULL
#define ENTRY_PRESENT (1ULL << 0)
#define ENTRY_NOT_BLOCK (1ULL << 1)
#define ENTRY_READ_ONLY (1ULL << 7)
#define ENTRY_ACCESSED (1ULL << 10)
#define ENTRY_WRITABLE (1ULL << 51)
#define ENTRY_CONTIGUOUS (1ULL << 52)
#define ENTRY_DIRTY (1ULL << 55)
#define ENTRY_SPECIAL (1ULL << 56) /* the zero page, or a PFN that no process is charged for */
/* Two entries that differ only in these map the same page. */
#define ENTRY_USE_BITS (ENTRY_READ_ONLY | ENTRY_ACCESSED | ENTRY_WRITABLE | ENTRY_DIRTY)

#define SWAP_TYPE_MASK 31
#define CONTIGUOUS_ENTRIES 16

/* Linux 6.10 moved the mark of an inaccessible page, and the type of a swap entry with it. */
#define OLD_PROT_NONE (1ULL << 58)
#define OLD_SPLITTING (1ULL << 59)
#define NEW_PRESENT_INVALID (1ULL << 11)

static inline struct entry_format arch_entry_format(uint64_t pfn_mask, bool is_new)
{
	return is_new ? (struct entry_format){ pfn_mask, NEW_PRESENT_INVALID, 6 } :
			(struct entry_format){ pfn_mask, OLD_PROT_NONE | OLD_SPLITTING, 3 };
}

static inline uint64_t arch_kernel_start(unsigned int levels)
{
	return ~0ULL << level_shift(levels + 1);
}

/* VMEMMAP_END from Linux 6.9. Earlier kernels end sooner, and map nothing in between. */
static inline uint64_t arch_memmap_limit(uint64_t vmemmap, unsigned int levels, uint64_t page_bytes)
{
	(void)vmemmap;
	(void)levels;
	(void)page_bytes;
	return -(1ULL << 30);
}

/* Each entry of a contiguous run holds its own PFN, so runs need no case here. */
static inline enum entry_kind entry_decode(uint64_t entry, unsigned int level,
					   struct entry_format format, uint64_t *pfn)
{
	*pfn = (entry & format.pfn_mask) >> 12;
	if (entry & ENTRY_PRESENT) {
		if (level > 1 && (entry & ENTRY_NOT_BLOCK))
			return ENTRY_KIND_TABLE;
	} else if (!(entry & format.resident_bits)) {
		uint64_t type = entry >> format.swap_type_shift & SWAP_TYPE_MASK;

		return level == 1 && entry && type < SWAP_TYPES ? ENTRY_KIND_SWAP : ENTRY_KIND_NONE;
	}
	if (level > 3 || (entry & ENTRY_SPECIAL))
		return ENTRY_KIND_NONE;
	*pfn &= ~0ULL << (TABLE_SHIFT * (level - 1));
	return ENTRY_KIND_PAGE;
}

/* A clean page is read-only to the CPU, which may lift that by itself. The kernel sets a bit. */
static inline bool entry_is_dirty(uint64_t entry)
{
	return (entry & ENTRY_DIRTY) || !(entry & ENTRY_READ_ONLY);
}

/* A CPU may mark any one entry of a contiguous run as accessed, on behalf of them all. */
static inline void entries_spread_accessed(uint64_t entries[TABLE_ENTRIES])
{
	const uint64_t marked = ENTRY_PRESENT | ENTRY_CONTIGUOUS | ENTRY_ACCESSED;

	for (uint64_t *run = entries; run < entries + TABLE_ENTRIES; run += CONTIGUOUS_ENTRIES) {
		bool accessed = false;

		for (int i = 0; i < CONTIGUOUS_ENTRIES; i++)
			accessed |= (run[i] & marked) == marked;
		for (int i = 0; accessed && i < CONTIGUOUS_ENTRIES; i++)
			run[i] |= run[i] & ENTRY_PRESENT ? ENTRY_ACCESSED : 0;
	}
}
