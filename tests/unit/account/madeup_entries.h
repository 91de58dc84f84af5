/* SPDX-License-Identifier: MIT */
/* Page table entries and kernel addresses, as Linux writes them on the made-up architecture. */
#pragma once

#include "account/madeup.h"
#include "machine/arch.h"

#ifdef MADE_UP_ARM64

#define MADEUP_TABLE_BITS (ENTRY_PRESENT | ENTRY_NOT_BLOCK)

static inline void madeup_place_kernel(struct madeup *machine)
{
	const bool old = machine->dialect == LINUX_6_1;

	machine->geometry.vmemmap = old ? 0xfffffc0000000000 : 0xfffffdffc0000000;
	machine->geometry.direct_map = 0xffff000000000000;
	machine->geometry.entries =
		(struct entry_format){ ENTRY_ADDRESS_MASK, old ? 3ULL << 58 : 1 << 11,
				       old ? 3 : 6 };
}

static inline uint64_t madeup_leaf(uint64_t pfn, unsigned int level)
{
	return pfn << PAGE_SHIFT | ENTRY_PRESENT | (level == 1 ? ENTRY_NOT_BLOCK : 0);
}

static inline uint64_t madeup_inaccessible(const struct madeup *machine, uint64_t pfn,
					   unsigned int level)
{
	return (madeup_leaf(pfn, level) & ~ENTRY_PRESENT) |
	       (machine->dialect == LINUX_6_1 ? 1ULL << 58 : 1 << 11);
}

static inline uint64_t madeup_swapped(const struct madeup *machine, uint64_t type, uint64_t offset)
{
	return machine->dialect == LINUX_6_1 ? type << 3 | offset << 8 : type << 6 | offset << 12;
}

#else

#define MADEUP_TABLE_BITS ENTRY_PRESENT

static inline void madeup_place_kernel(struct madeup *machine)
{
	const bool five = machine->geometry.table_levels == 5;

	machine->geometry.vmemmap = five ? 0xffd4000000000000 : 0xffffea0000000000;
	machine->geometry.direct_map = five ? 0xff11000000000000 : 0xffff888000000000;
	machine->geometry.entries.pfn_mask = ENTRY_ADDRESS_MASK;
}

static inline uint64_t madeup_leaf(uint64_t pfn, unsigned int level)
{
	return pfn << PAGE_SHIFT | ENTRY_PRESENT | (level > 1 ? ENTRY_HUGE : 0);
}

static inline uint64_t madeup_inaccessible(UNUSED const struct madeup *machine, uint64_t pfn,
					   unsigned int level)
{
	return (~(pfn << PAGE_SHIFT) & ENTRY_ADDRESS_MASK & ~0ULL << level_shift(level)) |
	       ENTRY_PROT_NONE | (level > 1 ? ENTRY_HUGE : 0);
}

static inline uint64_t madeup_swapped(UNUSED const struct madeup *machine, uint64_t type,
				      uint64_t offset)
{
	return type << 59 | ~offset << 14 >> 5;
}

#endif
