/* SPDX-License-Identifier: MIT */
/* What the list of processes shares with userspace. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

/* A process whose first thread has ended gets one for each of the others. */
struct process_rss {
	__u64 start_boottime_ns;
	__u64 cgroup_id;
	__s64 virtual_pages;
	__s64 anon_pages;
	__s64 file_pages;
	__s64 shmem_pages;
	__s64 swap_pages;
	__u32 pid; /* in the reader's PID namespace */
	__u32 uid;
	char comm[16];
};
_Static_assert(sizeof(struct process_rss) == 80, "resident layout");
