/* SPDX-License-Identifier: MIT */
/* The kernel types that the tracers read. */
#pragma once

#include "vmlinux/base.h"

#define PF_KTHREAD 0x00200000
#define CSS_ONLINE 2
#define MAX_PID_NS_LEVEL 32
#define XA_INTERNAL_MASK 3
#define XA_INTERNAL 2
#define XA_SMALLEST_NODE 4096

enum cgroup_subsys_id {
	memory_cgrp_id,
};

enum {
	MM_FILEPAGES = 0,
	MM_ANONPAGES = 1,
	MM_SWAPENTS = 2,
	MM_SHMEMPAGES = 3,
	MM_COUNTERS = 4,
};

enum node_stat_item {
	NR_ANON_MAPPED,
	NR_FILE_PAGES,
	NR_SWAPCACHE,
};

enum memcg_memory_event {
	MEMCG_OOM_KILL,
};

typedef struct {
	__s64 counter;
} atomic_long_t;

struct kernfs_node {
	const char *name;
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
	struct cgroup_subsys_state *subsys[1];
} RELOCATED;

struct page_counter {
	atomic_long_t usage;
	unsigned long watermark;
	unsigned long max;
	unsigned long high;
} RELOCATED;

struct pglist_data {
	atomic_long_t vm_stat[1];
} RELOCATED;

struct lruvec {
	struct pglist_data *pgdat;
} RELOCATED;

struct mem_cgroup_per_node {
	struct lruvec lruvec;
} RELOCATED;

struct memcg_vmstats {
	long state[1];
} RELOCATED;

struct mem_cgroup {
	struct cgroup_subsys_state css;
	struct page_counter memory;
	struct memcg_vmstats *vmstats;
	atomic_long_t memory_events[1];
	atomic_long_t memory_events_local[1];
	struct mem_cgroup_per_node *nodeinfo[];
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
	struct task_struct *owner;
	struct percpu_counter rss_stat[4];
} RELOCATED;

typedef struct {
	__u32 val;
} RELOCATED kuid_t;

struct cred {
	kuid_t uid;
} RELOCATED;

struct thread_info {
	__u32 status;
} RELOCATED;

typedef struct {
	unsigned long bits[1];
} nodemask_t;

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
	const struct cred *real_cred;
	nodemask_t mems_allowed;
} RELOCATED;

enum oom_constraint {
	CONSTRAINT_NONE,
	CONSTRAINT_CPUSET,
	CONSTRAINT_MEMORY_POLICY,
	CONSTRAINT_MEMCG,
};

struct zonelist;

struct oom_control {
	struct zonelist *zonelist;
	nodemask_t *nodemask;
	struct mem_cgroup *memcg;
	int order;
	unsigned long totalpages;
	struct task_struct *chosen;
	enum oom_constraint constraint;
} RELOCATED;

enum pageflags {
	PG_lru,
};

/* The first two words of every struct page. Their names and types change, and their places not. */
struct page_start {
	unsigned long flags;
	unsigned long head;
};

#define PAGE_IS_TAIL 1

struct folio {
	void *mapping;
	unsigned long index;
} RELOCATED;

struct xa_node {
	unsigned char shift;
	void *slots[1];
} RELOCATED;

struct xarray {
	void *xa_head;
} RELOCATED;

struct address_space {
	struct xarray i_pages;
} RELOCATED;

struct kmem_cache {
	unsigned int size;
} RELOCATED;

struct bpf_raw_tracepoint_args {
	__u64 args[0];
};
