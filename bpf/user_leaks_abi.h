/* SPDX-License-Identifier: MIT */
/* What the programs that follow user stacks share with userspace. */
#pragma once

#define USER_FRAMES 64
#define USER_PATH_BYTES 1024
#define USER_NAME_BYTES 256
#define USER_FILES_MAX 4096
#define USER_PROCESSES_MAX 8192
#define USER_EXIT_GIB 64 /* of mapped memory, after which the walk at an exit stops */

/* A page's time is CLOCK_MONOTONIC in nanoseconds, shifted by this. */
#define USER_TIME_SHIFT 24

/* A frame is a file's id above an offset in that file. No frame is 0. */
#define USER_OFFSET_BITS 48
#define USER_OFFSET_MASK ((1ULL << USER_OFFSET_BITS) - 1)

enum {
	USER_FILE_UNKNOWN = 1,
	USER_FILE_ANONYMOUS,
	USER_FILE_FIRST,
};

enum {
	USER_STACK_LOST = 1, /* the table was full */
	USER_STACK_FIRST,
};

/* Collections take turns through the rounds from 1 up to, but without, this one. */
#define USER_ROUND_EXIT 255

enum user_exit {
	USER_EXIT_NOT_YET,
	USER_EXIT_COUNTING,
	USER_EXIT_COUNTED,
};

struct user_settings {
	__u64 vmemmap;
	__u64 struct_page_bytes;
	__u64 direct_map;
	__u64 entry_pfn_mask;
	__u64 entry_resident_bits;
	__u32 table_levels;
	__u32 pid;
	__u32 descendants;
	__u32 stack_limit;
};

struct user_shared {
	__u64 lost_events;
	__u64 untallied_pages; /* this round found no room to count them */
	__u64 untallied_exit_pages;
	__u32 stacks;
	__u32 files;
	__u32 round;
	__u32 exit;  /* enum user_exit */
	__u32 found; /* the last iteration met the process, and counted all of it */
	__u32 exit_cut_short;
};

struct user_page {
	__u32 time;
	__u16 stack; /* 0: not followed */
	__u8 order;  /* of the allocation */
	__u8 round;  /* the last that counted it, so that a shared page counts once */
};
_Static_assert(sizeof(struct user_page) == 8, "user_page layout");

struct user_stack {
	__u64 frames[USER_FRAMES]; /* leaf first */
};

struct user_file_identity {
	__u64 inode;
	__s64 bytes;
	__s64 modified_s;
	__u32 modified_ns;
	__u32 device;
};

/* Sent when a file first appears in a stack. */
struct user_file {
	struct user_file_identity identity;
	__u64 start; /* of a mapping of it in `pid` */
	__u64 end;
	__u32 id;
	__u32 pid;
	__u32 path_bytes;
	__u32 pad;
	char path[USER_PATH_BYTES +
		  USER_NAME_BYTES]; /* its names, last first, each ending in NUL */
};

struct user_tally_key {
	__u32 pid;
	__u16 stack;
	__u16 at_exit;
};

struct user_tally {
	__u64 pages;
	__u64 cgroup_id;
	__u32 oldest;
	__u32 pad;
	char comm[16];
};
