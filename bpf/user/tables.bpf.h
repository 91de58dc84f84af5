/* SPDX-License-Identifier: MIT */
/* Finds the entries of a process's page tables. */
#pragma once

#include "bpf/user/state.bpf.h"

#define TABLE_SHIFT 9
#define TABLE_ENTRIES (1 << TABLE_SHIFT)
#define TABLE_LEVELS_MAX 5

static __always_inline __u64 entry_pfn(__u64 entry)
{
	return (entry_address_bits(entry) & settings.entry_pfn_mask) >> 12;
}

static __always_inline __u64 huge_entry_pfn(__u64 entry)
{
	return entry_pfn(entry) & ~(__u64)(TABLE_ENTRIES - 1);
}

static __always_inline __u64 table_below(__u64 entry)
{
	return settings.direct_map + (entry & settings.entry_pfn_mask);
}

/* 0 if it cannot be read. */
static __always_inline __u64 entry_at(__u64 table, __u64 index)
{
	__u64 entry;

	bpf_probe_read_kernel(&entry, sizeof(entry), (__u64 *)table + index % TABLE_ENTRIES);
	return entry;
}

static __always_inline bool is_user_page(__u64 page)
{
	return !(page >> (TABLE_SHIFT * settings.table_levels - ROOT_KERNEL_BITS));
}

/*
 * Returns the entry that covers a virtual page with a table of the last level, a huge page or a
 * hole. It covers 1 << *shift pages.
 */
static __always_inline __u64 descend(__u64 table, __u64 page, __u32 *shift)
{
	__u64 entry = 0;

	for (int level = TABLE_LEVELS_MAX; level > 1; level--) {
		if (level > (int)settings.table_levels)
			continue;
		*shift = TABLE_SHIFT * (level - 1);
		entry = entry_at(table, page >> *shift);
		if (!entry_is_table(entry))
			break;
		table = table_below(entry);
	}
	return entry;
}
