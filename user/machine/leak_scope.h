/* SPDX-License-Identifier: MIT */
/* Which of the kernel's allocations a search for leaks follows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A deeper stack loses its outermost frames. */
#define LEAK_FRAMES 40

enum leak_kind {
	LEAK_PAGES = 1 << 0,
	LEAK_SLAB = 1 << 1,
	LEAK_VMALLOC = 1 << 2,
	LEAK_PERCPU = 1 << 3,
	LEAK_ALL = LEAK_PAGES | LEAK_SLAB | LEAK_VMALLOC | LEAK_PERCPU,
};

struct leak_scope {
	unsigned int kinds;	  /* a set of enum leak_kind */
	bool exact;		  /* follow every slab object */
	bool all_pages;		  /* page cache and process pages too */
	const char *cache;	  /* only this slab cache, or NULL */
	const char *cgroup;	  /* only this cgroup and those below it, or NULL */
	int64_t pid;		  /* only this process, or 0 */
	int64_t max_memory_bytes; /* for the tables; 0: what the machine can spare */
};
