/* SPDX-License-Identifier: MIT */
/*
 * Everything that one report says. Collectors fill it and renderers only read it. Sizes are
 * bytes, strings live in `names`, and no kernel address is ever stored here.
 */
#pragma once

#include "base/names.h"
#include "model/allocator.h"
#include "model/cached_file.h"
#include "model/cgroup.h"
#include "model/event.h"
#include "model/filter.h"
#include "model/limit.h"
#include "model/line.h"
#include "model/process.h"

struct system {
	int64_t mem_total;
	int64_t available;
	int64_t reclaimable;
	int64_t dirty;
	int64_t writeback;
	int64_t unevictable;
	int64_t swap_total;
	int64_t swap_used;
	double pressure;      /* percent of the last 10 s in which some task waited for memory */
	double pressure_full; /* the same, in which all did */
	int64_t oom_kills;    /* since boot */
	int64_t installed;    /* by the firmware's list of memory devices */
	int64_t crash_kernel;
	int64_t reserve; /* free pages that the watermarks keep from ordinary allocations */
	int64_t min_free;
};

struct node {
	int64_t id;
	struct sheet sheet;
	int64_t available; /* free above the watermarks, plus what reclaim would soon give */
	bool exhausted;
};

/* Something that stands out, with its remedy. */
struct finding {
	const char *id;
	const char *text;
};

/* A figure from the census beside the kernel's own counter. */
struct check {
	const char *name;
	int64_t measured;
	int64_t kernel;
	int64_t tolerance; /* the counter's drift, plus how far it moved during the census */
	bool agrees;
};

struct trace_summary {
	double seconds;
	int64_t lost;	  /* events that could not be recorded */
	int64_t repaired; /* records that the sweep found stale */
	struct {
		int64_t faults;
		int64_t mmap;
		int64_t pages;
		int64_t slab;
	} events;
	/* Allocated in interrupts and by kernel threads, and by processes that have ended. */
	struct traced kernel;
	struct traced exited;
};

#define RETAKEN_FOR_HOTPLUG "hotplug"
#define RETAKEN_FOR_SPLIT "huge_page_split"

/* What delayed a census. The two times do not overlap. */
struct census_effort {
	int64_t attempts;
	const char *retaken_for; /* why the last discarded attempt was; NULL if none was */
	double retaken_seconds;	 /* that the discarded attempts took */
	double waited_seconds;	 /* that the kept one waited for unmapped pages to be freed */
};

/* Cached names of files that do not exist, from a sample. Zero while the cache is small. */
struct negative_dentries {
	int64_t count;
	int64_t bytes;
	const char *directory; /* that has more than half of them, if one has */
};

/* memacct's own memory. */
struct self_component {
	const char *name;
	int64_t bytes;
};

/* How a snapshot was taken. */
#define SOURCE_BPF "bpf"
#define SOURCE_PROC "proc"
#define SOURCE_DUMP "dump"

/* Why the kernel of a dump panicked. */
#define PANIC_OOM "oom"
#define PANIC_CGROUP_OOM "cgroup_oom"
#define PANIC_OTHER "other"

struct snapshot {
	int64_t time_ns; /* since the epoch */
	const char *host;
	const char *boot_id;
	const char *kernel_release;
	int64_t page_size;
	const char *source;
	const char *panic;	  /* NULL unless it did */
	const char *panic_cgroup; /* whose limit was the cause, if one's was */
	const char *trigger;	  /* why `record` took it; NULL for a single report */
	bool trimmed;		  /* the smaller holdings or files are summed up: see trim.h */
	bool partial;		  /* a filter, --top or the budget has left rows out */
	bool replugged;		  /* memory came or went during the census; is not saved */
	bool verbose;		  /* processes carry their mappings */
	bool deep;		  /* the deep search has run */
	bool traced;		  /* `trace` and each process's `traced` are filled in */

	struct census_effort census;
	struct sheet sheet;
	struct system system;
	struct trace_summary trace;
	ARRAY(struct node) nodes;
	ARRAY(struct process) processes; /* by ascending pid */
	ARRAY(struct holding) holdings;
	ARRAY(struct cgroup) cgroups;	 /* by path */
	ARRAY(struct cached_file) files; /* as many of the largest as were asked for */
	struct allocators allocators;	 /* if they were asked for */
	ARRAY(struct finding) findings;
	ARRAY(struct check) checks;
	ARRAY(struct limit) limits;
	ARRAY(struct memory_event)
	events; /* oldest first: since the snapshot before, or recent kills */
	ARRAY(const char *) blind_spots;
	ARRAY(const char *) shortages; /* the blind spots that the budget caused; not saved */
	ARRAY(struct self_component) self;

	/* For the findings. Not saved. */
	struct negative_dentries negative_dentries;

	/* What the budget leaves for the steps after the census. 0: no limit. Not saved. */
	int64_t cgroups_bytes;
	int64_t output_bytes;
	const char *shortage; /* what bounds them, as the start of a sentence */
	bool lacks_processes; /* the budget had no room for the smaller ones */

	struct names names;
	struct reference_pool reference_pool;
};

struct snapshot *snapshot_new(void);
void snapshot_free(struct snapshot **snapshot);

/* What it takes in memory, but for the mappings. */
int64_t snapshot_memory_bytes(const struct snapshot *snapshot);

bool snapshot_is_from(const struct snapshot *snapshot, const char *source);
bool snapshot_panicked_for_memory(const struct snapshot *snapshot);
/* Whether the figure of a line is an estimate. */
bool snapshot_line_is_rough(const struct snapshot *snapshot, enum line line);

/* NULL if it is not listed. */
struct process *snapshot_process(const struct snapshot *snapshot, int64_t pid);

/* The live cgroup of that path, or NULL. Extra slashes are ignored. */
const struct cgroup *snapshot_cgroup(const struct snapshot *snapshot, const char *path);

/* The last that the kernel chose, or else one that went with its group; NULL if it has none. */
const struct memory_event *snapshot_last_kill(const struct snapshot *snapshot);
const struct memory_event *snapshot_last_kill_in(const struct snapshot *snapshot,
						 const struct filter *filter);

/* Each returns 0 or -ENOMEM. A blind spot is a sentence, and is listed once. */
PRINTF_LIKE(2) int snapshot_add_blind_spot(struct snapshot *snapshot, const char *format, ...);
/* A blind spot that a larger budget would remove. */
PRINTF_LIKE(2) int snapshot_add_shortage(struct snapshot *snapshot, const char *format, ...);
PRINTF_LIKE(3)
int snapshot_add_finding(struct snapshot *snapshot, const char *id, const char *format, ...);
/* Leaves out a limit or a use that is unknown. Copies no string. */
int snapshot_add_limit(struct snapshot *snapshot, struct limit limit);
int snapshot_add_self(struct snapshot *snapshot, const char *component, int64_t bytes);
