// SPDX-License-Identifier: MIT
/* The table of lines. */
#include "model/line.h"

#include <string.h>

#include "base/value.h"

#define LINE(total, id, name, meaning) [LINE_##total##_##id] = { name, TOTAL_##total, meaning }

const struct line_info line_infos[LINE_COUNT] = {
	LINE(PROCESS, ANON, "process.anon", "heaps, stacks and other private memory"),
	LINE(PROCESS, FILE, "process.file", "mapped programs, libraries and files"),
	LINE(PROCESS, SHMEM, "process.shmem", "mapped shared memory"),
	LINE(PROCESS, HUGETLB, "process.hugetlb", "mapped hugetlb pages"),
	LINE(PROCESS, UNSEEN, "process.unseen", "mapped by no process that was walked"),
	LINE(KERNEL, IMAGE, "kernel.image", "the kernel as loaded"),
	LINE(KERNEL, MEMMAP, "kernel.memmap", "the struct page array"),
	LINE(KERNEL, BOOT, "kernel.boot", "other boot reservations"),
	LINE(KERNEL, SLAB, "kernel.slab", "slab caches and large kmalloc"),
	LINE(KERNEL, PAGE_TABLES, "kernel.page_tables", "page tables"),
	LINE(KERNEL, STACKS, "kernel.stacks", "kernel stacks of threads"),
	LINE(KERNEL, PERCPU, "kernel.percpu", "per-CPU allocations"),
	LINE(KERNEL, BPF, "kernel.bpf", "BPF maps and programs"),
	LINE(KERNEL, VMALLOC, "kernel.vmalloc", "modules and other vmalloc"),
	LINE(KERNEL, NETWORK, "kernel.network", "socket queues, rings and page pools"),
	LINE(KERNEL, PIPES, "kernel.pipes", "pipe buffers"),
	LINE(KERNEL, PINNED, "kernel.pinned", "user pages kept only by a reference"),
	LINE(KERNEL, THP_WASTE, "kernel.thp_waste", "unmapped parts of huge pages"),
	LINE(KERNEL, HUGETLB_POOL, "kernel.hugetlb_pool", "huge pages that nothing maps"),
	LINE(KERNEL, COMPRESSED, "kernel.compressed", "zram and zswap"),
	LINE(KERNEL, BALLOON, "kernel.balloon", "given to the hypervisor"),
	LINE(KERNEL, DRIVERS, "kernel.drivers", "drivers, GPUs, KVM, perf and trace rings"),
	LINE(KERNEL, OTHER, "kernel.other", "fixed tables, and pages of little-known use"),
	LINE(CACHE, FILE, "cache.file", "cached files that nothing maps"),
	LINE(CACHE, BUFFERS, "cache.buffers", "block devices and file system metadata"),
	LINE(CACHE, SHMEM, "cache.shmem", "unmapped tmpfs, memfd and SysV memory"),
	LINE(CACHE, SWAP, "cache.swap", "unmapped pages that are also in swap"),
	LINE(FREE, BUDDY, "free.buddy", "in the buddy lists"),
	LINE(FREE, PERCPU, "free.percpu", "in the per-CPU lists"),
	LINE(FREE, ISOLATED, "free.isolated", "off the lists for a moment"),
	LINE(FREE, UNINITIALISED, "free.uninitialised", "not yet given to the allocator"),
	LINE(UNACCOUNTED, UNTYPED, "unaccounted.untyped", "in use, and nothing names it"),
	LINE(UNACCOUNTED, UNREAD, "unaccounted.unread", "could not be read"),
	LINE(UNACCOUNTED, REMAINDER, "unaccounted.remainder",
	     "what the counters of /proc leave over"),
	LINE(CACHE, FILESYSTEM, "cache.filesystem", "XFS's buffers and ZFS's ARC"),
	LINE(UNACCOUNTED, UNREFERENCED, "unaccounted.unreferenced",
	     "nothing points to it: probably leaked"),
};

const char *const total_names[TOTAL_COUNT] = {
	[TOTAL_PROCESS] = "process", [TOTAL_KERNEL] = "kernel",		  [TOTAL_CACHE] = "cache",
	[TOTAL_FREE] = "free",	     [TOTAL_UNACCOUNTED] = "unaccounted",
};

int64_t sheet_total(const struct sheet *sheet, enum total total)
{
	int64_t bytes = UNKNOWN;

	for (enum line line = 0; line < LINE_COUNT; line++)
		if (line_infos[line].total == total && sheet->lines[line] != UNKNOWN)
			bytes = (bytes == UNKNOWN ? 0 : bytes) + sheet->lines[line];
	return bytes;
}

bool line_is_rough_in_proc(enum line line)
{
	switch (line) {
	case LINE_PROCESS_FILE:
	case LINE_PROCESS_SHMEM:
	case LINE_PROCESS_HUGETLB:
	case LINE_KERNEL_MEMMAP:
	case LINE_KERNEL_BOOT:
	case LINE_KERNEL_VMALLOC:
	case LINE_KERNEL_HUGETLB_POOL:
	case LINE_CACHE_FILE:
	case LINE_CACHE_SHMEM:
	case LINE_CACHE_FILESYSTEM:
		return true;
	default:
		return false;
	}
}

enum line line_by_name(const char *name)
{
	enum line line = 0;

	while (line < LINE_COUNT && strcmp(line_infos[line].name, name) != 0)
		line++;
	return line;
}
