/* SPDX-License-Identifier: MIT */
/* What one tick of a running memacct says. Sizes are bytes; counts run from the start. */
#pragma once

#include "model/column.h"
#include "model/snapshot.h"

#define TICK_NO_PARENT SIZE_MAX

/* A removed cgroup is listed one last time, as `dead`, even if no tick saw it alive. */
struct tick_cgroup {
	struct cgroup row; /* `peak` is since the last tick; `weighted` is the last census's */
	int64_t growth;	   /* of `usage` since the last tick */
	int64_t pages;	   /* allocated while traced, and still live */
	int64_t slab;
	bool estimated; /* `slab` is */
	size_t parent;	/* an earlier index in the tick's cgroups, or TICK_NO_PARENT */
};

/* From the kernel's counters, which lag by some pages for each CPU. */
struct tick_process {
	int64_t pid;
	int64_t start_time; /* clock ticks after boot, as in /proc/PID/stat */
	const char *comm;
	int64_t uid;
	const char *cgroup;
	int64_t virtual;
	int64_t resident; /* the sum of the next three */
	int64_t anon;
	int64_t file;
	int64_t shmem;
	int64_t swap;
	int64_t weighted; /* the last census's, moved by the change in `resident` since */
	int64_t growth;	  /* of `resident` since the last tick */
	int64_t peak;	  /* the highest `resident` since the last tick */
	bool estimated;	  /* always: the sizes above but `virtual` are */
	struct traced traced;
	struct container_names named;
	const char *cmdline; /* only if it was asked for */
};

struct census_pace {
	int64_t count;	 /* how many have finished */
	double age;	 /* seconds since the last did; NaN before the first */
	double interval; /* seconds from that one, or from the start, to the next */
};

struct tick {
	int64_t time_ns;       /* since the epoch */
	const char *time;      /* the same in RFC 3339 */
	double seconds;	       /* since the last tick; NaN in the first */
	int64_t dropped_ticks; /* so far */
	int64_t unread;	       /* cgroups that could not be read, and count only in ancestors */
	const char *source;
	bool traced;
	bool cmdlines;		    /* they were asked for */
	struct trace_summary trace; /* if traced; without `kernel` and `exited` */
	struct census_pace census;
	ARRAY(struct tick_cgroup) cgroups;    /* parents before their children */
	ARRAY(struct tick_process) processes; /* if they were asked for; by ascending pid */
	ARRAY(struct memory_event) events;    /* since the last tick, oldest first */
	struct names names;
};

extern const struct row_type tick_cgroup_rows;
extern const struct row_type tick_process_rows;
extern const struct row_type census_pace_row;

/* NULL if it is not listed. */
struct tick_process *tick_process(const struct tick *tick, int64_t pid);

/* Empties a tick for reuse and sets its time. A zeroed tick will do. */
void tick_begin(struct tick *tick, int64_t time_ns);
void tick_free(struct tick *tick);
