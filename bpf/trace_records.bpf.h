/* SPDX-License-Identifier: MIT */
/* The record of each page, and the owners' counts of them, which always move together. */
#pragma once

#include "bpf/trace_owners.bpf.h"

/* By section number: 1 + its index in `records`, or 0 for a hole. Both are sized at loading. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} sections SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct section_records);
} records SEC(".maps");

#define RECORD_ACCOUNT_MASK (RECORD_OWNER_MASK | RECORD_SLAB)

static __always_inline struct section_records *section_of(__u64 pfn)
{
	__u32 index = pfn >> TRACE_SECTION_SHIFT;
	__u64 *position = bpf_map_lookup_elem(&sections, &index);

	if (!position || index != pfn >> TRACE_SECTION_SHIFT)
		return NULL;
	index = *position - 1;
	return bpf_map_lookup_elem(&records, &index);
}

static __always_inline __u32 *record_in(struct section_records *section, __u64 pfn)
{
	return &section->pages[pfn % TRACE_SECTION_PAGES];
}

static __always_inline void count_records(__u32 record, __s64 change)
{
	struct owner_slot *slot = record ? owner_at(record & RECORD_OWNER_MASK) : NULL;

	if (slot)
		__sync_fetch_and_add(record & RECORD_SLAB ? &slot->slab : &slot->pages, change);
}

static __always_inline bool record_is_set(const __u32 *place)
{
	return *(const volatile __u32 *)place;
}

/* Userspace changes only records that are set, so an empty one needs no atomic exchange. */
static __always_inline __u32 record_exchange(__u32 *place, bool is_set, __u32 record)
{
	if (is_set)
		return __sync_lock_test_and_set(place, record);
	if (record)
		*place = record;
	return 0;
}

struct rewrite {
	struct section_records *section;
	__u64 pfn;
	__u64 record;
	__u64 displaced; /* a run of old records of one owner, not yet credited */
	__s64 displaced_count;
};

static long rewrite_step(__u32 step, struct rewrite *run)
{
	__u32 *place = record_in(run->section, run->pfn + step);
	__u32 old = record_exchange(place, record_is_set(place), run->record) & RECORD_ACCOUNT_MASK;

	if (old != run->displaced) {
		count_records(run->displaced, -run->displaced_count);
		run->displaced = old;
		run->displaced_count = 0;
	}
	run->displaced_count++;
	return 0;
}

/*
 * Gives pages to the owner that `record` names, or to nobody, and credits whoever had them. Each
 * page has its own record because blocks are split, and freed in pieces. `first_extra` is added
 * to the first record. No block of the page allocator crosses a section.
 */
__noinline int records_write(__u64 pfn, __u32 pages, __u32 record, __u32 first_extra)
{
	struct section_records *section = section_of(pfn);
	__u32 *first;
	bool is_set;

	if (!section) {
		if (record)
			__sync_fetch_and_add(&shared.lost_section, 1);
		return 0;
	}
	/* The record is rarely in the cache, and a load after the atomic count could not overlap
	 * it. */
	first = record_in(section, pfn);
	is_set = record_is_set(first);
	count_records(record, pages);
	count_records(record_exchange(first, is_set, record | first_extra), -1);
	if (pages > 1) {
		struct rewrite run = { .section = section, .pfn = pfn + 1, .record = record };

		bpf_loop(pages - 1, rewrite_step, &run, 0);
		count_records(run.displaced, -run.displaced_count);
	}
	return 0;
}
