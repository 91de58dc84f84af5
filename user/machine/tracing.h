/* SPDX-License-Identifier: MIT */
/* Which tracers run, and what they know about the owners of pages. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum trace_kind {
	TRACE_FAULTS = 1 << 0,
	TRACE_MMAP = 1 << 1,
	TRACE_PAGES = 1 << 2,
	TRACE_SLAB = 1 << 3,
	TRACE_ALLOCATORS = TRACE_PAGES | TRACE_SLAB,
	TRACE_ALL = TRACE_FAULTS | TRACE_MMAP | TRACE_PAGES | TRACE_SLAB,
	/* No choice of the user: a reader that drains events adds it to the others. */
	TRACE_EVENTS = 1 << 4,
	/* Nor is this: with TRACE_PAGES, it keeps the stack that allocated each kernel page. */
	TRACE_SITES = 1 << 5,
};

enum owner_kind {
	OWNER_KERNEL,  /* an interrupt or a kernel thread */
	OWNER_PROCESS, /* it may have ended since */
	OWNER_CGROUP,  /* a process of which only the cgroup is remembered */
};

/* Who allocated a page. */
struct page_owner {
	enum owner_kind kind;
	int64_t pid;	    /* 0 unless it is a process in our PID namespace */
	int64_t start_time; /* clock ticks after boot, as in /proc/PID/stat */
	uint64_t cgroup_id; /* inode of the memory cgroup's directory; 0 for the kernel */
	char comm[16];	    /* raw bytes, terminated; "kernel" for the kernel */
};

/* The tracers' record of each page: 0 for none, else opaque but for `slab_bit`. */
struct page_owners {
	void *context;
	/* Set in the record of a slab object. 0 if slab is not traced, and so counts as pages. */
	uint32_t slab_bit;

	/* A sweep starts: records written from now on are newer than what it sees. */
	void (*begin)(void *context);
	/* The live records of a section's pages, or NULL. The kernel writes them meanwhile. */
	const uint32_t *(*section)(void *context, uint64_t section);
	/* Erases a record and credits its owner, unless it has changed or is newer than begin(). */
	bool (*drop)(void *context, uint64_t pfn, uint32_t record);
	bool (*describe)(void *context, uint32_t record, struct page_owner *out);
	/* The sweep is over, and found this many records stale. */
	void (*end)(void *context, uint64_t repaired);
};
