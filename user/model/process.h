/* SPDX-License-Identifier: MIT */
/* Processes and their mappings. Sizes are bytes. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/value.h"
#include "model/container.h"

struct usage {
	int64_t virtual;
	int64_t unique;	  /* resident, and mapped once on the whole machine */
	int64_t shared;	  /* resident, and mapped more than once */
	int64_t weighted; /* each resident page divided among its mappings */
	int64_t swap;
};

/* Of what is resident. The first three and the hugetlb pages make up the whole. */
struct parts {
	int64_t anon;
	int64_t file;
	int64_t shmem;
	int64_t huge;	   /* transparent huge pages and hugetlb */
	int64_t lazy_free; /* given back with MADV_FREE, and not written since */
	int64_t locked;
};

struct mapping {
	uint64_t start;
	const char *type; /* code, data, heap, stack, shmem, file or io */
	const char *file; /* NULL for anonymous memory */
	struct usage usage;
	const char *name; /* where `file` does not say what it is, as for a thread's stack */
};

/* What the tracers saw of one owner. A figure whose tracer is off is unknown. */
struct traced {
	int64_t faults;
	int64_t mmaps;
	int64_t mapped; /* change in address space */
	int64_t pages;	/* allocated while traced, and still live */
	int64_t slab;
	bool estimated;
};

struct process {
	int64_t pid;
	int64_t start_time; /* clock ticks after boot, as in /proc/PID/stat */
	const char *comm;
	const char *exe;
	int64_t uid;
	const char *user;
	const char *cgroup;
	struct usage usage;
	int64_t resident; /* unique plus shared, or the kernel's count where those are unknown */
	struct parts parts;
	int64_t ppid; /* 0 if the parent is outside our PID namespace */
	int64_t threads;
	int64_t map_count;
	int64_t page_tables;
	int64_t held;			/* its share of the holdings */
	struct traced traced;		/* if the snapshot is traced */
	ARRAY(struct mapping) mappings; /* if the snapshot is verbose */
	struct container_names named;
	const char *cmdline; /* only if it was asked for */
};
