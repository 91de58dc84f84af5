/* SPDX-License-Identifier: MIT */
/* The BPF tracers: who faults, maps and allocates. Nothing outlives the process. */
#pragma once

#include "machine/geometry.h"
#include "machine/page_sites.h"
#include "model/tick.h"
#include "model/traced_cgroups.h"
#include "machine/tracing.h"

struct btf;
struct trace_event;
struct tracer;

/* The bytes that tracer_start() would take. `kinds` is a set of enum trace_kind. */
int64_t tracer_memory_need(const struct geometry *geometry, unsigned int kinds);

/*
 * Keeps neither `geometry` nor `vmlinux`. A tracer whose tracepoints are missing stays off and
 * becomes a blind spot. Starts one thread, which takes no signals. Errors are logged.
 */
int tracer_start(const struct geometry *geometry, const struct btf *vmlinux, unsigned int kinds,
		 struct tracer **out);
void tracer_stop(struct tracer **tracer);

/* NULL without the pages tracer. */
const struct page_owners *tracer_page_owners(struct tracer *tracer);

/* NULL without TRACE_SITES. */
const struct page_sites *tracer_page_sites(struct tracer *tracer);

/*
 * Call after the sweep, with the snapshot's processes filled in. Sets `traced`, `trace` and each
 * process's `traced`, and adds the tracers' own memory and blind spots.
 */
int tracer_report(struct tracer *tracer, struct snapshot *snapshot);

/* Seconds, losses and events so far, without `kernel` and `exited`. Cheap enough for each tick. */
int tracer_read_summary(struct tracer *tracer, struct trace_summary *out);

/* Replaces the rows of `out`, which starts zeroed and is released with ARRAY_FREE(&out->rows). */
int tracer_read_cgroups(struct tracer *tracer, struct traced_cgroups *out);

/*
 * What follows is for the one thread that takes ticks, and safe beside a census on another.
 *
 * As tracer_read_cgroups(), and starts the peaks anew. Also sets `traced` and `peak` of the
 * processes that the tick lists.
 */
int tracer_take_tick(struct tracer *tracer, struct traced_cgroups *out, struct tick *tick);

/* `time_ns` is since the epoch. Returns 0, or an error that ends the visit. */
typedef int (*event_visitor)(void *context, const struct trace_event *event, int64_t time_ns);

/* Hands over the events since the last call, oldest first. There are none without TRACE_EVENTS. */
int tracer_take_events(struct tracer *tracer, event_visitor visit, void *context);
bool tracer_sees_oom_kills(const struct tracer *tracer);

/* Moves whenever a cgroup comes near its limit; NULL if that is not traced. */
const uint32_t *tracer_limits_neared(const struct tracer *tracer);

/* Counters of new cgroups, for struct cgroup_reader_config; NULL if they are not traced. */
const uint32_t *tracer_cgroup_births(const struct tracer *tracer);
