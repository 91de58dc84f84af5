/* SPDX-License-Identifier: MIT */
/* A running tracer, for the files that implement tracer.h. */
#pragma once

#include <pthread.h>

#include "kernel/trace/programs.h"
#include "kernel/trace/tracer.h"
#include "kernel/trace/tracer_tables.h"

struct tracer {
	unsigned int kinds; /* those that run */
	struct programs programs;
	struct trace_bpf *bpf;
	int64_t started_ns; /* CLOCK_MONOTONIC */
	int64_t tick_ns;

	struct page_owners page_owners;
	struct page_sites page_sites;
	uint64_t repaired;

	/* Held to read or release owner slots, and to change the two flags that follow. */
	pthread_mutex_t lock;
	pthread_cond_t wake;
	bool stopping;
	bool just_ticked;
	bool reclaiming; /* the thread runs */
	pthread_t reclaimer;

	struct ring_buffer *events; /* NULL without TRACE_EVENTS */
	event_visitor visit_event;
	void *event_context;
	int64_t boot_time_ns; /* since the epoch */

	struct trace_tables tables;
};

/* tracer_load.c: picks the hooks, then loads, maps and attaches. Unloading suits any stage. */
int tracer_load(struct tracer *tracer, const struct geometry *geometry, const struct btf *vmlinux);
void tracer_unload(struct tracer *tracer);

/* tracer_events.c */
int tracer_open_events(struct tracer *tracer, int ring_fd);

/* Fills in `lost` and the event counts. */
int tracer_read_counters(const struct tracer *tracer, struct trace_summary *out);

/* A figure is unknown while its tracer is off. */
static inline int64_t tracer_figure(const struct tracer *tracer, enum trace_kind kind,
				    int64_t value)
{
	return tracer->kinds & kind ? value : UNKNOWN;
}

/* As /proc/PID/stat gives it. */
static inline int64_t tracer_start_time(const struct tracer *tracer, const struct owner_slot *slot)
{
	return (int64_t)slot->start_boottime_ns / tracer->tick_ns;
}
