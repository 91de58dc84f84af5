/* SPDX-License-Identifier: MIT */
/* What a census is given: a kernel's memory, its geometry, and where to start. */
#pragma once

#include "machine/counters.h"
#include "machine/geometry.h"
#include "machine/kmem.h"

#define COMM_BYTES 16

/* A thread, with the kernel addresses of what it holds. */
struct task {
	uint64_t address;
	uint64_t mm;
	uint64_t files;
	uint64_t nsproxy;
	uint64_t css_set;
	uint64_t stack;
	bool zombie;
	int64_t start_time; /* this and what follows describe its process */
	uint32_t pid;
	uint32_t ppid;
	uint32_t uid;
	char comm[COMM_BYTES];
};

struct tasks {
	ARRAY(struct task) list;
};

static inline void tasks_free(struct tasks *tasks)
{
	ARRAY_FREE(&tasks->list);
}

struct bpf_objects {
	ARRAY(uint64_t) maps;
	ARRAY(uint64_t) programs;
};

static inline void bpf_objects_free(struct bpf_objects *objects)
{
	ARRAY_FREE(&objects->maps);
	ARRAY_FREE(&objects->programs);
}

/* A page of memacct's own whose PFN the kernel has told us, to prove the calibration on. */
struct known_page {
	uint64_t address;
	uint64_t pfn;
};

struct calibration {
	struct task self;
	struct known_page anon;
	struct known_page shmem; /* inaccessible, which gives its entry another format */
	int pipe[2];		 /* pins the shared page; -1 at first */
};

/* Where the census enters the kernel's structures, which it does without symbols. 0 if unknown. */
struct kernel_roots {
	uint64_t memcg; /* any mem_cgroup: it leads to the root one, and to each pglist_data */
	uint64_t super_block; /* any: all are on one list */
	uint64_t task_stack;  /* any task's, to tell stacks from other vmalloc areas */

	/* The reader's point of view: pids, paths and names are given as seen from these. */
	uint64_t pid; /* a struct pid of that PID namespace */
	uint64_t mount_namespace;
	uint64_t net_namespace;
	uint64_t ipc_namespace;
	uint64_t cgroup_root; /* the css_set at which paths start; 0 for the hierarchy's root */
};

/* The task must keep them all alive while they are used: it is our own, or it is in a dump. */
struct kernel_roots roots_of_task(const struct kmem *kmem, const struct task *task);

#define CENSUS_THREADS_MAX 64

struct machine {
	const struct kmem *kmem;
	const struct geometry *geometry;
	struct kernel_roots roots;
	const struct tasks *tasks;
	/* The addresses of every BPF map and program; NULL if they could not be listed. */
	const struct bpf_objects *bpf;
	/* The census reads the counters itself, on both sides of its sweep. */
	int (*read_counters)(void *context, struct counters *out);
	void *context;
	/* Lets the machine run on for so long. NULL if it never changes by itself. */
	void (*pause)(int64_t ns);
};
