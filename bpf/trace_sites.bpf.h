/* SPDX-License-Identifier: MIT */
/* Numbers the stacks that allocate kernel pages, so that a page's record can name its own. */
#pragma once

#include "bpf/trace_owners.bpf.h"

#define SITE_PROBES 32

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, SITE_SLOTS);
	__type(key, __u32);
	__type(value, struct site_slot);
} sites SEC(".maps");

/* Stacks are told apart by a hash of 64 bits, and none ever replaces another. 0 for no room. */
__noinline __u32 site_claim(struct site_slot *taken)
{
	if (!taken)
		return 0;
	for (__u32 probe = 0; probe < SITE_PROBES; probe++) {
		__u32 index = probe_index(taken->hash, probe) % SITE_SLOTS;
		struct site_slot *site = bpf_map_lookup_elem(&sites, &index);

		if (!site || !index)
			continue;
		if (!site->hash && !__sync_val_compare_and_swap(&site->hash, 0, taken->hash)) {
			bpf_probe_read_kernel(site->frames, sizeof(site->frames), taken->frames);
			__sync_lock_test_and_set(&site->depth, taken->depth);
		}
		if (*(volatile __u64 *)&site->hash == taken->hash)
			return index;
	}
	return 0;
}

/* The running stack, as its part of a record. */
static __always_inline __u32 site_field(void *event)
{
	struct site_slot taken = { 0 };
	long bytes = bpf_get_stack(event, taken.frames, sizeof(taken.frames), 0);
	__u32 index = 0;

	if (bytes > 0) {
		taken.depth = (__u64)bytes / sizeof(taken.frames[0]);
		for (int i = 0; i < SITE_FRAMES; i++)
			taken.hash = scramble(taken.hash ^ taken.frames[i]);
		taken.hash |= 1; /* as probe_index() needs it */
		index = site_claim(&taken);
	}
	if (!index)
		__sync_fetch_and_add(&shared.lost_site, 1);
	return index << RECORD_SITE_SHIFT;
}
