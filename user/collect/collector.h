/* SPDX-License-Identifier: MIT */
/* Takes whole snapshots from a source, with the tracers running beside it. */
#pragma once

#include "base/ration.h"
#include "model/snapshot.h"
#include "machine/tracing.h"
#include "model/working_set.h"

struct collector;
struct geometry;

enum source_choice {
	CHOOSE_BPF,
	CHOOSE_PROC,
	CHOOSE_AUTO, /* BPF, and /proc where that cannot run */
};

struct collector_config {
	enum source_choice source;
	const char *dump;	  /* a file to read instead */
	bool offers_proc;	  /* a refusal of BPF may name --source proc */
	unsigned int trace;	  /* a set of enum trace_kind */
	size_t threads;		  /* 0: as many as suit the machine */
	int64_t max_memory_bytes; /* 0: no limit but what the machine can spare */
	/* Takes the census's memory now and never gives it back, so that a shortage cannot cut a
	 * report. */
	bool resident;
	bool series; /* each snapshot has the events and peaks since the one before */
};

struct collector_request {
	bool verbose;	 /* list mappings */
	bool every_file; /* give even the smallest cached file a holding */
	bool deep;	 /* run the deep search */
	bool allocators; /* fill in the allocators */
	int64_t pid;	 /* if not 0, the only process of interest */
	size_t files;	 /* how many of the largest cached files to list; SIZE_MAX for all */
	struct touch_survey *survey;   /* NULL unless a working set is wanted */
	const struct filter *cmdlines; /* whose command lines to read; NULL for nobody's */
	int64_t store_bytes;	       /* what the caller's sinks have allocated, for `self` */
};

/*
 * Calibrates and starts the tracers. Errors are logged; ERR_UNSUPPORTED means that a capability
 * or kernel feature is missing. When memory is short it drops tracing, then weighted sizes, and
 * every snapshot says so in its blind spots.
 */
int collector_open(const struct collector_config *config, struct collector **out);
void collector_close(struct collector **collector);

/* False for /proc. */
bool collector_takes_census(const struct collector *collector);
/* False for /proc, and for a kernel that is too old. */
bool collector_can_trace(const struct collector *collector);

const struct geometry *collector_geometry(const struct collector *collector);

/* False if no tracer was asked for, or if memory was too short for them. */
bool collector_is_tracing(const struct collector *collector);

/* NULL unless it is tracing. */
struct tracer *collector_tracer(const struct collector *collector);

/* Moves whenever a cgroup comes near its limit. NULL if that is not traced. */
const uint32_t *collector_limits_neared(const struct collector *collector);

/* Keeps one in `parts` of what the budget has to spare now out of every later census. */
struct ration collector_set_aside(struct collector *collector, int parts);

/* What another tracer needs. The pointers last as long as the collector. */
struct collector_kernel {
	const struct kmem *kmem;
	const struct geometry *geometry;
	const struct btf *types;
	int64_t spare_bytes;  /* how much memory it may take */
	const char *shortage; /* what bounds that */
};

struct collector_kernel collector_lend_kernel(const struct collector *collector);

int collector_snapshot(struct collector *collector, const struct collector_request *request,
		       struct snapshot **out);
