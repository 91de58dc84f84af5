/* SPDX-License-Identifier: MIT */
/* The lines of the balance sheet. Every physical page lands in exactly one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum total {
	TOTAL_PROCESS,
	TOTAL_KERNEL,
	TOTAL_CACHE,
	TOTAL_FREE,
	TOTAL_UNACCOUNTED,
	TOTAL_COUNT,
};

enum line {
	LINE_PROCESS_ANON,
	LINE_PROCESS_FILE,
	LINE_PROCESS_SHMEM,
	LINE_PROCESS_HUGETLB,
	LINE_PROCESS_UNSEEN,
	LINE_KERNEL_IMAGE,
	LINE_KERNEL_MEMMAP,
	LINE_KERNEL_BOOT,
	LINE_KERNEL_SLAB,
	LINE_KERNEL_PAGE_TABLES,
	LINE_KERNEL_STACKS,
	LINE_KERNEL_PERCPU,
	LINE_KERNEL_BPF,
	LINE_KERNEL_VMALLOC,
	LINE_KERNEL_NETWORK,
	LINE_KERNEL_PIPES,
	LINE_KERNEL_PINNED,
	LINE_KERNEL_THP_WASTE,
	LINE_KERNEL_HUGETLB_POOL,
	LINE_KERNEL_COMPRESSED,
	LINE_KERNEL_BALLOON,
	LINE_KERNEL_DRIVERS,
	LINE_KERNEL_OTHER,
	LINE_CACHE_FILE,
	LINE_CACHE_BUFFERS,
	LINE_CACHE_SHMEM,
	LINE_CACHE_SWAP,
	LINE_FREE_BUDDY,
	LINE_FREE_PERCPU,
	LINE_FREE_ISOLATED,
	LINE_FREE_UNINITIALISED,
	LINE_UNACCOUNTED_UNTYPED,
	LINE_UNACCOUNTED_UNREAD,
	/* New lines go here, as the order of rows is public. */
	LINE_UNACCOUNTED_REMAINDER,
	LINE_CACHE_FILESYSTEM,
	LINE_UNACCOUNTED_UNREFERENCED,
	LINE_COUNT,
};

struct line_info {
	const char *name; /* "kernel.slab" */
	enum total total;
	const char *meaning;
};

extern const struct line_info line_infos[LINE_COUNT];
extern const char *const total_names[TOTAL_COUNT];

/*
 * Bytes by line, for a machine or one node. The lines less `over_accounted` are `physical`.
 * Without a census a line can be UNKNOWN: its pages are then in the remainder.
 */
struct sheet {
	int64_t physical;
	int64_t over_accounted;
	int64_t lines[LINE_COUNT];
};

/* The sum of those of the total's lines that are known; UNKNOWN if none is. */
int64_t sheet_total(const struct sheet *sheet, enum total total);

/* Whether /proc gives the line only roughly. */
bool line_is_rough_in_proc(enum line line);

/* Returns LINE_COUNT for a name that no line has. */
enum line line_by_name(const char *name);
