/* SPDX-License-Identifier: MIT */
/* The leak tracer's tables, which the kernel writes while they are read. */
#pragma once

#include "bpf/leaks_abi.h"
#include "machine/geometry.h"

struct leak_tables {
	const __u64 *places; /* by section: 1 + its index in `pages`, or 0 for a hole */
	const struct leak_section *pages;
	struct leak_stack *stacks;
	const struct leak_bucket *buckets;
	const struct owner_slot *owners;
	size_t section_count, stack_count, bucket_count;
	bool follows_areas; /* else vmalloc shows only in the pages that it took one by one */
};

static inline union leak_record leak_page_record(const struct leak_tables *tables, uint64_t pfn)
{
	const uint64_t section = pfn >> SECTION_SHIFT;
	const uint64_t place = section < tables->section_count ? tables->places[section] : 0;
	union leak_record record = { 0 };

	if (place)
		record.word = __atomic_load_n(&tables->pages[place - 1].pages[pfn % SECTION_PAGES],
					      __ATOMIC_RELAXED);
	return record;
}

/* NULL for a stack that was lost, or is still being written. */
static inline struct leak_stack *leak_stack_of(const struct leak_tables *tables, uint32_t id)
{
	const size_t index = (size_t)id - LEAK_STACK_FIRST;

	if (index >= tables->stack_count ||
	    !__atomic_load_n(&tables->stacks[index].depth, __ATOMIC_ACQUIRE))
		return NULL;
	return &tables->stacks[index];
}
