/* SPDX-License-Identifier: MIT */
/* The kernel types that the tracers read. */
#pragma once

#include "vmlinux/base.h"

#define PF_KTHREAD 0x00200000
#define CSS_ONLINE 2
#define MAX_PID_NS_LEVEL 32

enum cgroup_subsys_id {
	memory_cgrp_id,
};

enum {
	MM_FILEPAGES = 0,
	MM_ANONPAGES = 1,
	MM_SHMEMPAGES = 3,
};

struct kernfs_node {
	__u64 id;
} RELOCATED;

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	unsigned int flags;
	__u64 serial_nr;
	struct cgroup_subsys_state *parent;
} RELOCATED;

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
} RELOCATED;

struct css_set {
	struct cgroup_subsys_state *subsys[1];
} RELOCATED;

struct ns_common {
	unsigned int inum;
} RELOCATED;

struct pid_namespace {
	struct ns_common ns;
} RELOCATED;

struct upid {
	int nr;
	struct pid_namespace *ns;
} RELOCATED;

struct pid {
	unsigned int level;
	struct upid numbers[];
} RELOCATED;

struct percpu_counter {
	__s64 count;
} RELOCATED;

struct mm_struct {
	unsigned long total_vm;
	struct percpu_counter rss_stat[4];
} RELOCATED;

struct thread_info {
	__u32 status;
} RELOCATED;

struct task_struct {
	struct thread_info thread_info;
	unsigned int flags;
	struct mm_struct *mm;
	int pid;
	int tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_boottime;
	char comm[16];
	struct css_set *cgroups;
} RELOCATED;

struct pt_regs {
	unsigned long orig_ax;
} RELOCATED;

struct kmem_cache {
	unsigned int size;
} RELOCATED;

struct bpf_raw_tracepoint_args {
	__u64 args[0];
};
