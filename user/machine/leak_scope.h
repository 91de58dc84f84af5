/* SPDX-License-Identifier: MIT */
/* Which allocations a search for leaks follows. */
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

/* What the tracer of user stacks, if it runs, lends to that of the kernel's. */
struct leak_neighbour {
	int pages_map, places_map; /* its table of pages, which has room for both */
	int reader_pid;		   /* of its helper; 0 if it does not run */
};

struct leak_scope {
	unsigned int kinds;	  /* a set of enum leak_kind */
	bool exact;		  /* follow every slab object */
	bool all_pages;		  /* page cache and process pages too */
	const char *cache;	  /* only this slab cache, or NULL */
	const char *cgroup;	  /* only this cgroup and those below it, or NULL */
	int64_t pid;		  /* only this process, or 0 */
	int64_t max_memory_bytes; /* for the tables; 0: what the machine can spare */
	struct leak_neighbour neighbour;
};

struct user_scope {
	int pid;	     /* with all its threads */
	const char *command; /* that it is about to exec, or NULL; its descendants then count too */
	bool pages;	     /* by their stacks; they are counted in any case */
	bool heap;
	bool exact;		  /* follow every block of the heap */
	int64_t max_memory_bytes; /* 0: no limit */
};
