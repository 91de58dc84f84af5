/* SPDX-License-Identifier: MIT */
/*
 * Reads the running process's memory. BPF cannot take a page fault, and NUMA balancing makes pages
 * fault on purpose, to learn who uses them. A stack's outer frames would stay out of reach until
 * the process returns to them, so such a page is read through the direct map.
 */
#pragma once

#include "bpf/user/tables.bpf.h"

#define PAGE_OFFSET_MASK 0xfffULL

struct mapping {
	__u64 start, end;
	__u64 offset;
	__u64 file;
	__u64 operations;
	__u64 flags;
};

static long copy_mapping(struct task_struct *task __attribute__((unused)),
			 struct vm_area_struct *vma, struct mapping *out)
{
	out->start = vma->vm_start;
	out->end = vma->vm_end;
	out->offset = vma->vm_pgoff << 12;
	out->flags = vma->vm_flags;
	BPF_CORE_READ_INTO(&out->file, vma, vm_file);
	BPF_CORE_READ_INTO(&out->operations, vma, vm_ops);
	return 0;
}

static __always_inline long find_mapping(__u64 address, struct mapping *out)
{
	return bpf_find_vma(bpf_get_current_task_btf(), address, copy_mapping, out, 0);
}

/* Where the page is in the direct map, or 0 unless the process could read it after a mere fault. */
__noinline __u64 find_detour(__u64 address)
{
	struct mm_struct___user *mm = (void *)bpf_get_current_task_btf()->mm;
	const __u64 page = address >> 12;
	struct mapping mapping = { 0 };
	__u32 shift = 0;
	__u64 entry, pfn;

	entry = is_user_page(page) ? descend((__u64)BPF_CORE_READ(mm, pgd), page, &shift) : 0;
	if (shift != TABLE_SHIFT)
		return 0;
	if (entry_is_table(entry)) {
		entry = entry_at(table_below(entry), page);
		pfn = entry_pfn(entry);
	} else {
		pfn = huge_entry_pfn(entry) + page % TABLE_ENTRIES;
	}
	if (!entry_is_resident(entry, settings.entry_resident_bits) || !entry_faults(entry))
		return 0;
	/* mprotect(PROT_NONE) leaves the same entry. */
	find_mapping(address, &mapping);
	return mapping.flags & VM_READ ? settings.direct_map + (pfn << 12) : 0;
}

/* Gives zeros if it cannot read. `last` spares the next read of the same page the search. */
static __always_inline void user_read(void *to, __u32 bytes, __u64 address, struct detour *last)
{
	const __u64 offset = address & PAGE_OFFSET_MASK;

	if (address - offset != last->page) {
		if (!bpf_probe_read_user(to, bytes, (void *)address))
			return;
		last->page = address - offset;
		last->direct = find_detour(address);
	}
	if (last->direct && offset + bytes <= PAGE_OFFSET_MASK + 1)
		bpf_probe_read_kernel(to, bytes, (void *)(last->direct + offset));
	else
		__builtin_memset(to, 0, bytes);
}

/* 0 if it cannot be read. */
static __always_inline __u64 user_word(__u64 address)
{
	struct detour none = { 0 };
	__u64 word;

	user_read(&word, sizeof(word), address, &none);
	return word;
}
