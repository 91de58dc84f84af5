/* SPDX-License-Identifier: MIT */
/* What the tracers share with userspace. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

#define TRACE_PAGE_SHIFT 12
#define TRACE_SECTION_SHIFT 15
#define TRACE_SECTION_PAGES (1U << TRACE_SECTION_SHIFT)

/*
 * A page's record; 0 for none. Slab is sampled at the first byte of each page: the object that
 * covers it stands for the whole page. kfree() is told no size, so the first record of an object
 * also says where in its page the object starts and how many records it has.
 */
#define RECORD_OWNER_MASK 0x7fffU
#define RECORD_SLAB (1U << 15)
#define RECORD_OFFSET_SHIFT 16 /* in units of 8 bytes */
#define RECORD_OFFSET_MASK (0x1ffU << RECORD_OFFSET_SHIFT)
#define RECORD_SPAN_SHIFT 25
#define RECORD_SPAN_MAX 15U
#define RECORD_EPOCH_SHIFT 29 /* the number of the last sweep begun when it was written */

/* In their place, the record of a kernel page can say which stack allocated it; 0 for unknown. */
#define RECORD_SITE_SHIFT RECORD_OFFSET_SHIFT
#define SITE_SLOTS (1U << (RECORD_EPOCH_SHIFT - RECORD_SITE_SHIFT))

/* Up to six frames are the tracer's and five the page allocator's; four more name a site. */
#define SITE_FRAMES 16

struct site_slot {
	__u64 hash;
	__u64 depth; /* written last */
	__u64 frames[SITE_FRAMES];
};

struct section_records {
	__u32 pages[TRACE_SECTION_PAGES];
};

/* The owner table: open addressing, with some slots set aside. */
#define OWNER_SLOTS (RECORD_OWNER_MASK + 1)
#define OWNER_SLOT_NOBODY 1 /* stands in for a cgroup that found no slot */
#define OWNER_SLOT_KERNEL 2
#define OWNER_KERNEL_SLOTS 32 /* so that CPUs rarely share a cache line */
#define OWNER_FIRST_SLOT (OWNER_SLOT_KERNEL + OWNER_KERNEL_SLOTS)

enum slot_kind {
	SLOT_UNUSED, /* or claimed, and still being filled in */
	SLOT_KERNEL,
	SLOT_CGROUP,
	SLOT_PROCESS, /* one process while in one cgroup */
};

/* The kernel claims a slot by setting its key; userspace releases it by clearing the key last. */
struct owner_slot {
	__u64 key;
	__s64 pages; /* how many page records name this slot */
	__s64 slab;  /* how many slab records do */
	__s64 faults;
	__s64 mmaps;
	__s64 mapped_pages;
	__s64 peak_pages; /* since the last tick: a process's resident size, a cgroup's usage */
	__u64 locked_vm_pages; /* the size of the address space when `vm_writer` locked it */

	__u64 id; /* a cgroup's id, or a number that all slots of one process share */
	__u64 start_boottime_ns;
	union {
		char comm[16];
		/* A cgroup's bounds on the peak of what cannot be reclaimed, since the last tick.
		 */
		struct {
			__s64 least_pages, most_pages;
		} needed;
	};
	__u32 pid;	 /* in the reader's PID namespace, else 0 */
	__u32 vm_writer; /* the thread that holds the mmap lock for writing */
	__u32 heir;	 /* a process's cgroup, or the parent of a removed cgroup */
	__u32 kind;	 /* enum slot_kind; written last */
	__u32 ended;
	__u32 oom_kills;  /* a cgroup's count when the last was reported */
	__u32 near_limit; /* a cgroup has been counted in `limits_neared`, and not left it since */
	__u32 pad;
};
_Static_assert(sizeof(struct owner_slot) == 128, "owner_slot layout");

/* Each is written by one program only, which never nests on a CPU, so none needs atomics. */
enum trace_counter {
	COUNT_FAULT,
	COUNT_MMAP,
	COUNT_PAGE_ALLOC,
	COUNT_PAGE_FREE,
	COUNT_KMALLOC,
	COUNT_KFREE,
	COUNT_CACHE_ALLOC,
	COUNT_CACHE_FREE,
	TRACE_COUNTERS,
};

struct trace_cpu {
	__u64 counters[TRACE_COUNTERS];
	__u32 in_softirq;
	__u32 in_hardirq;
	__u64 unsampled_pages; /* allocated since the peaks were last sampled */
};
_Static_assert(sizeof(struct trace_cpu) == 80, "trace_cpu layout");

/* Fixed before loading. */
struct trace_settings {
	__u64 vmemmap;
	__u64 struct_page_bytes;
	__u64 direct_map;
	__u64 entry_pfn_mask;
	__u32 pid_namespace;	  /* inode of the reader's */
	__u32 mmap_lock_has_path; /* its tracepoints pass a cgroup path after the mm */
	__u32 victim_is_task;	  /* mark_victim passes a task, not a pid */
	__u32 nodes;		  /* 1 + the highest id of a node with RAM */
	__u32 sites;		  /* keep the stacks of kernel pages */
	__u32 has_cast;		  /* the kernel has bpf_rdonly_cast() */
	__u32 events;		  /* someone reads the ring, and `limits_neared` */
	__u32 pad;
};
_Static_assert(sizeof(struct trace_settings) == 64, "trace_settings layout");

#define BIRTH_COUNTERS 256

/* Written rarely, by either side. */
struct trace_shared {
	__u32 epoch;	     /* already shifted into its place in a record */
	__u32 limits_neared; /* how often a cgroup has come near memory.max or memory.high */
	__u32 pad[14];
	__u64 claimed_slots;
	__u64 lost_owner;	  /* events charged to a cgroup, or to nobody, for want of a slot */
	__u64 lost_section;	  /* allocations in memory that was added after the start */
	__u64 lost_event;	  /* for want of room in the ring */
	__u64 lost_site;	  /* allocations whose stack found no slot, or could not be taken */
	__s64 machine_peak_pages; /* of anonymous memory and page cache, since the last tick */
	__u32 births[BIRTH_COUNTERS]; /* of cgroups in any hierarchy, by the parent's id */
};
_Static_assert(sizeof(struct trace_shared) == 1136, "trace_shared layout");

/* Each CPU samples the peaks once for so many pages that it allocates, as often as it charges. */
#define PEAK_SAMPLE_PAGES 64

#define EVENT_RING_BYTES (512U << 10)

enum trace_event_kind {
	TRACE_EVENT_CREATED,
	TRACE_EVENT_REMOVED,
	TRACE_EVENT_OOM_KILL,
};

enum kill_constraint {
	KILL_UNKNOWN,
	KILL_MACHINE,
	KILL_CPUSET,
	KILL_POLICY,
	KILL_CGROUP,
};

/* What is gone a moment after an OOM kill. Sizes are pages. */
struct kill_details {
	char victim_comm[16];
	char asker_comm[16];
	__s64 anon, file, shmem; /* the victim's; not set if `pages` is negative */
	__u32 asker_pid;
	__u32 constraint; /* enum kill_constraint */
	__u64 nodes;	  /* a mask of the first 64 */
	__u64 limit_cgroup_id;
	__s64 usage; /* of that cgroup, as are its LRU lists, whose counters can be stale */
	__s64 anon_lru, file_lru;
	__u32 with_group; /* the kernel chose another, and memory.oom.group took this one along */
	__u32 uid;	  /* the victim's real one, in the initial namespace */
};

/* In the ring it ends with its name, which is not terminated there. */
struct trace_event {
	__u64 boottime_ns;
	__u64 cgroup_id; /* 0 if unknown */
	__u64 parent_id;
	__s64 pages; /* a cgroup's usage, or a victim's resident size; negative if unknown */
	__u64 highest_pages; /* the cgroup's usage at its highest ever */
	__u64 limit_pages;
	__s64 oom_kills; /* in the cgroup's lifetime */
	__u32 kind;	 /* enum trace_event_kind */
	__u32 pid;	 /* the victim's, in the reader's PID namespace, else 0 */
	union {
		char name[256]; /* the cgroup's directory, or the victim's command name */
		struct kill_details kill;
	};
};
_Static_assert(sizeof(struct trace_event) == 320, "trace_event layout");
