/* SPDX-License-Identifier: MIT */
/*
 * The engine of a memacct that keeps running: cheap ticks on the caller's thread, and full
 * snapshots on a thread of its own, which takes no signals. Call it from one thread only.
 */
#pragma once

#include "collect/collector.h"
#include "model/tick.h"

struct monitor;

struct census_plan {
	struct collector_request request;
	int64_t first_ns;    /* from the start to the first census */
	int64_t interval_ns; /* the shortest pause between two */
	double cpu_share;    /* of one core: pauses stretch to keep the whole program below it */
	bool keep;	     /* for monitor_take_snapshot() */
};

struct monitor_config {
	struct collector_config collector;
	const char *cgroup;	       /* the subtree that ticks cover; NULL for all */
	bool processes;		       /* ticks list them */
	const struct filter *cmdlines; /* whose command lines they have; NULL for nobody's */
	int64_t interval_ns;	       /* between ticks */
	struct census_plan census;
};

/* Raises the soft limit of open files. Errors are logged, as those of collector_open(). */
int monitor_open(const struct monitor_config *config, struct monitor **out);

/* Waits for a census that is under way. */
void monitor_close(struct monitor **monitor);

/* Polls readable when a tick is due, and so at once after opening. */
int monitor_tick_fd(const struct monitor *monitor);

/*
 * Takes a tick, due or not. It lasts until the next call. Ticks that were due and not taken count
 * as dropped; their events and peaks are in this one. Errors are logged.
 */
int monitor_tick(struct monitor *monitor, const struct tick **out);

/* Polls readable while a snapshot waits to be taken. */
int monitor_snapshot_fd(const struct monitor *monitor);

/* The newest snapshot, which the caller must free; NULL if there is none since the last call. */
struct snapshot *monitor_take_snapshot(struct monitor *monitor);

/* Starts a census now, or after the one under way. A request replaces the plan's for good. */
void monitor_ask_snapshot(struct monitor *monitor, const struct collector_request *request);
