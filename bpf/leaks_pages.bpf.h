/* SPDX-License-Identifier: MIT */
/* A word for each page. The tracers of kernel and user stacks can share one such table. */
#pragma once

#include "bpf/compat.bpf.h"

#include "bpf/leaks_abi.h"

/* Sized at loading. */
#define SHARED_ARRAY(name, item)                                                                   \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);                                                  \
		__uint(map_flags, BPF_F_MMAPABLE);                                                 \
		__uint(max_entries, 1);                                                            \
		__type(key, __u32);                                                                \
		__type(value, item);                                                               \
	} name SEC(".maps")

SHARED_ARRAY(leak_places, __u64); /* by section: 1 + its index in `leak_pages`, or 0 */
SHARED_ARRAY(leak_pages, struct leak_section);

static __always_inline void *item_at(void *map, __u32 index)
{
	return bpf_map_lookup_elem(map, &index);
}

static __always_inline __u64 *page_record(__u64 pfn)
{
	__u64 *place = pfn >> TRACE_SECTION_SHIFT >> 32 ?
			       NULL :
			       item_at(&leak_places, pfn >> TRACE_SECTION_SHIFT);
	struct leak_section *section = place ? item_at(&leak_pages, *place - 1) : NULL;

	return section ? &section->pages[pfn % TRACE_SECTION_PAGES] : NULL;
}
