/* SPDX-License-Identifier: MIT */
/* What the copy window and the task iterator exchange with userspace. */
#pragma once

#include "bpf/scan_abi.h"

#define WINDOW_BYTES (128 * 1024)
#define WINDOW_COPIES 512
#define WINDOW_SYMBOL_BYTES 128

/* The section of the iterators, which the loader ties to their targets itself. */
#define WINDOW_LISTING "listing"

/*
 * From Linux 6.2, bpf_rdonly_cast() lets a program load from any address, with faults caught. The
 * loader turns calls of this made-up helper into calls of that, in the programs of this section.
 */
#define WINDOW_CAST_HELPER 0x6ca57
#define WINDOW_READING "reading"

/* Offsets from BTF: in task_struct, then in cred and pid. */
struct window_layout {
	__u32 flags, mm, files, nsproxy, css_set, stack, group_leader, thread_pid, start_time, cred,
		comm, real_parent, exit_state;
	__u32 cred_uid, pid_level, pid_numbers, upid_bytes;
};
_Static_assert(sizeof(struct window_layout) == 68, "window_layout layout");

struct window_copy {
	__u64 address;
	__u32 offset; /* into the window */
	__u32 bytes;  /* set to 0 if the copy failed */
};
_Static_assert(sizeof(struct window_copy) == 16, "window_copy layout");

/* One thread. Addresses are the kernel's, and stay inside memacct. */
struct window_task {
	__u64 task;
	__u64 mm; /* 0 for a kernel thread, even while it borrows one */
	__u64 files;
	__u64 nsproxy;
	__u64 css_set;
	__u64 stack;
	__u64 start_ns; /* of the process, since boot */
	__u32 pid;	/* of the process, in the reader's PID namespace */
	__u32 ppid;	/* likewise */
	__u32 uid;
	__u32 exit_state;
	char comm[16]; /* of the process */
};
_Static_assert(sizeof(struct window_task) == 88, "window_task layout");
