/* SPDX-License-Identifier: MIT */
/* What the programs that follow user stacks share with userspace. */
#pragma once

#define USER_FRAMES 64
#define USER_PATH_BYTES 1024
#define USER_NAME_BYTES 256
#define USER_FILES_MAX 4096
#define USER_PROCESSES_MAX 8192
#define USER_EXIT_GIB 64 /* of mapped memory, after which the walk at an exit stops */

#define USER_MARKS_MAX 1024
#define USER_RING_BYTES (2U << 20)

/* A time counts from the start of the trace: in ticks, and after two hours in coarser steps. */
#define USER_TICK_SHIFT 24 /* from nanoseconds */
#define USER_TIME_BITS 20
#define USER_TIME_FINE (1U << (USER_TIME_BITS - 1))
#define USER_TIME_COARSE_SHIFT 9

/* A frame is a file's id above an offset in it; for generated code, above an address. None is 0. */
#define USER_OFFSET_BITS 48
#define USER_OFFSET_MASK ((1ULL << USER_OFFSET_BITS) - 1)
#define USER_FRAME_GENERATED (1ULL << 63)
#define USER_FRAME_BARE                                                                            \
	(1ULL << 62) /* generated, with one word on the stack and no frame pointer */
#define USER_FRAME_FILE(frame) ((frame) >> USER_OFFSET_BITS & 0x3fff)

enum {
	USER_FILE_UNKNOWN = 1,
	USER_FILE_KERNELS, /* the vDSO, which every process has */
	USER_FILE_FIRST,
};

enum {
	USER_STACK_LOST = 1, /* the table was full */
	USER_STACK_UNATTRIBUTED,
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
	__u64 start_ns;
	__u32 table_levels;
	__u32 pid;
	__u32 descendants;
	__u32 stack_limit;
	__u32 scratches;
	__u32 page_stacks; /* otherwise pages are only counted */
	__u32 heap_blocks; /* that the table holds; 0 if the heap is not followed */
	__u32 heap_exact;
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
	__u32 exits_under_way;
	__u32 pad;
	__s64 heap_blocks;
	__u64 heap_lost_bytes;
};

/* In the place of a union leak_record. */
struct user_page {
	__u16 no_kernel_stack;
	__u16 stack;	 /* 0: not followed */
	__u8 round;	 /* the last that counted it, so that a shared page counts once */
	__u32 order : 4; /* of the allocation */
	__u32 time : USER_TIME_BITS;
};
_Static_assert(sizeof(struct user_page) == 8, "user_page layout");

struct user_process {
	__u64 code_version; /* changes when it maps or unmaps code */
	__u64 signal;	    /* its signal_struct */
	__u64 space;	    /* the mm_struct that it was last seen with */
	__u32 pid;	    /* our number of it */
	__u32 pad;
};

struct user_owner {
	__u64 cgroup_id;
	__u32 pid;
	__u32 image; /* tells its program from the one before an exec */
	char comm[16];
};

enum user_message {
	USER_MESSAGE_FILE,
	USER_MESSAGE_STACK,
};

enum user_stack_end {
	USER_END_WHOLE,
	USER_END_CUT,
	USER_END_OPEN, /* its last frame has no rule yet, and userspace goes on from the marks */
};

enum unwind_base {
	UNWIND_UNKNOWN,
	UNWIND_OUTERMOST, /* there is no return address */
	UNWIND_SAME,	  /* the register still has its value */
	UNWIND_SP,
	UNWIND_FP,
	UNWIND_CFA, /* the caller's stack pointer */
};

/* One row of .eh_frame, for the three registers that matter. */
struct unwind_rule {
	__s32 cfa_offset;
	__s16 return_offset;
	__s16 fp_offset;
	__u8 cfa_base;
	__u8 cfa_is_stored; /* it lies at that place, as in a signal's frame */
	__u8 return_base;
	__u8 fp_base;
};

/* For code without call frame information. */
static inline struct unwind_rule unwind_rule_by_habit(__u64 frame)
{
	if (frame & USER_FRAME_BARE)
		return (struct unwind_rule){ 16, -8, 0, UNWIND_SP, 0, UNWIND_CFA, UNWIND_SAME };
	return (struct unwind_rule){ 16, -8, -16, UNWIND_FP, 0, UNWIND_CFA, UNWIND_CFA };
}

struct unwind_registers {
	__u64 sp, fp, lr;
};

/*
 * Sent when a stack is first seen, without the unused words. These are its frames, leaf first, and
 * then a pair for each mark: where it lies, and the frame or the place in the stack that it points
 * to. All other contents of the stack stay in the kernel.
 */
struct user_stack {
	__u32 message;
	__u32 id;
	__u16 depth;
	__u16 marks;
	__u32 end;
	struct unwind_registers registers; /* in its last frame, if it is open; `lr` is a frame */
	__u64 words[USER_FRAMES + 2 * USER_MARKS_MAX];
};

struct user_file_identity {
	__u64 inode;
	__s64 bytes;
	__s64 modified_s;
	__u32 modified_ns;
	__u32 device;
};

/* Sent when a file, or a process's generated code, first appears in a stack. */
struct user_file {
	__u32 message;
	__u32 inner_pid; /* of generated code: the process's number in its own namespace; else 0 */
	struct user_file_identity identity; /* of generated code, `inode` is the process's start */
	__u64 start;			    /* of a mapping of it in `pid` */
	__u64 end;
	__u32 id;
	__u32 pid;
	__u32 path_bytes;
	__u32 uid;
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

/* How a function of an allocator takes its arguments. */
enum heap_call {
	HEAP_FREE,	   /* (block) */
	HEAP_RESIZE,	   /* (block, size) */
	HEAP_SIZE,	   /* (size) */
	HEAP_COUNT_SIZE,   /* (count, size) */
	HEAP_ALIGN_SIZE,   /* (alignment, size) */
	HEAP_INTO_POINTER, /* (&block, alignment, size) */
};

struct heap_key {
	__u64 address;
	__u32 pid;
	__u32 image;
};

struct heap_block {
	__u64 bytes;
	__u32 time;
	__u16 stack;
	__u16 sample_shift; /* a smaller block than 1 << this stands for that many bytes */
};
