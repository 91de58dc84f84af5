/* SPDX-License-Identifier: MIT */
/* What the leak tracer shares with userspace. */
#pragma once

#include "bpf/abi.h"

/* With the tracer's own frames. */
#define LEAK_STACK_FRAMES 48

/* An object is sampled with the chance of its size in this many bytes. */
#define LEAK_SAMPLE_BYTES 32768U

/* Each allocation of a vmalloc area describes it in an object that this function allocates. */
#define LEAK_AREA_FUNCTION "__get_vm_area_node"

#define LEAK_PID_LIMIT (1U << 22)
#define LEAK_TICK_SHIFT 24 /* from nanoseconds */

enum leak_stack_id {
	LEAK_STACK_NONE,    /* the rest of the record may be a struct user_page */
	LEAK_STACK_LOST,    /* there was no room for it */
	LEAK_STACK_OBJECTS, /* on a slab page that holds recorded objects; `tick` is its token */
	LEAK_STACK_FIRST,
};

/* Of a page or an object. It is read and written as one word. */
union leak_record {
	__u64 word;
	struct {
		__u16 stack;
		__u16 owner : 15; /* a slot in the table of owners */
		__u16 first : 1;  /* the first page of a block */
		__u32 tick;
	};
};

struct leak_section {
	__u64 pages[TRACE_SECTION_PAGES];
};

struct leak_stack {
	__u64 hash;
	__u32 depth;	      /* written last */
	__u32 freed_silently; /* one of its objects was freed without an event */
	__u64 frames[LEAK_STACK_FRAMES];
};

enum leak_object_kind {
	LEAK_OBJECT_SLAB,
	LEAK_OBJECT_SAMPLE, /* slab that stands for LEAK_SAMPLE_BYTES */
	LEAK_OBJECT_AREA,   /* a vm_struct, which stands for its pages */
	LEAK_OBJECT_PERCPU,
};

struct leak_object {
	union leak_record record;
	__u32 token; /* its page's when it was recorded; freeing the slab ends that */
	__u32 kind : 2;
	__u32 bytes : 30;
};

#define LEAK_BUCKET_OBJECTS 16
#define LEAK_ADDRESS_BUSY 1 /* claimed, and still being filled in */

struct leak_bucket {
	__u64 addresses[LEAK_BUCKET_OBJECTS];
	struct leak_object objects[LEAK_BUCKET_OBJECTS];
};

/* Fixed before loading. */
struct leak_settings {
	__u64 cgroup_id; /* 0 for any */
	__u32 cgroup_is_unified;
	__u32 own_pid;
	__u32 reader_pid;   /* of the process that reads programs for us, or 0 */
	__u32 shares_pages; /* the records of movable pages are the user tracer's */
	__u32 pid;	    /* 0 for any */
	__u32 all_pages, slab, exact;
	__u32 stacks;
	__u32 buckets;
	__u32 cpus; /* possible ones */
};

struct leak_shared {
	__u64 area_call_site;
	__u64 area_bytes; /* sizeof(struct vm_struct) while the call site is sought, else 0 */
	__u64 lost_objects;
	__u64 lost_object_bytes;
};
