/* SPDX-License-Identifier: MIT */
/* The kernel types that the iterators read. */
#pragma once

#include "vmlinux/base.h"

#define PF_KTHREAD 0x00200000

struct upid {
	int nr;
} RELOCATED;

struct pid {
	unsigned int level;
	struct upid numbers[1];
} RELOCATED;

typedef struct {
	unsigned int val;
} kuid_t;

struct cred {
	kuid_t uid;
} RELOCATED;

struct task_struct {
	void *stack;
	unsigned int flags;
	struct mm_struct *mm;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_boottime;
	const struct cred *real_cred;
	char comm[16];
	struct files_struct *files;
	struct nsproxy *nsproxy;
	struct css_set *cgroups;
} RELOCATED;

/* An iterator's context is part of the BPF ABI, so it needs no relocation. */
struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

/* The contexts of the iterators over BPF maps and over programs have this one shape. */
struct bpf_iter__object {
	struct bpf_iter_meta *meta;
	void *object;
};
