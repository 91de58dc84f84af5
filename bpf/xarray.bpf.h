/* SPDX-License-Identifier: MIT */
/* Looks a page up in a file's cache, without a lock: the caller checks what it gets. */
#pragma once

#include "bpf/compat.bpf.h"

#define XA_LEVELS_MAX 16

static __always_inline bool xa_is_node(__u64 entry)
{
	return (entry & XA_INTERNAL_MASK) == XA_INTERNAL && entry > XA_SMALLEST_NODE;
}

/* The address of the folio that starts at `index`, or 0. */
__noinline __u64 cached_folio(__u64 mapping, __u64 index)
{
	__u64 entry = (__u64)BPF_CORE_READ((struct address_space *)mapping, i_pages.xa_head);

	for (int level = 0; level < XA_LEVELS_MAX && xa_is_node(entry); level++) {
		struct xa_node *node = (void *)(entry - XA_INTERNAL);
		const __u64 slots = bpf_core_field_size(node->slots) / sizeof(entry);
		const __u64 slot = index >> BPF_CORE_READ(node, shift) & (slots - 1);

		bpf_probe_read_kernel(&entry, sizeof(entry),
				      (void *)node + bpf_core_field_offset(node->slots) +
					      slot * sizeof(entry));
	}
	return entry & XA_INTERNAL_MASK ? 0 : entry;
}
