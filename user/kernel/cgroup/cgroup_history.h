/* SPDX-License-Identifier: MIT */
/*
 * Remembers cgroups from one tick to the next, and so tells what grew, came and went. For each
 * tick call the first three in their order. All return 0 or -ENOMEM; nothing here logs.
 */
#pragma once

#include "kernel/cgroup/cgroup_reader.h"
#include "model/tick.h"
#include "model/traced_cgroups.h"

struct trace_event;
struct cgroup_history;

struct cgroup_history_config {
	bool whole_machine;   /* OOM kills in unknown cgroups are of interest too */
	bool count_oom_kills; /* no tracer reports them, so the cgroups' counters must */
};

int cgroup_history_new(const struct cgroup_history_config *config, struct cgroup_history **out);
void cgroup_history_free(struct cgroup_history **history);

/* The nodes must last until cgroup_history_end(). `first` may be NULL. */
int cgroup_history_begin(struct cgroup_history *history, struct tick *tick,
			 const struct cgroup_node *first);

/* An event_visitor, for what the tracers saw up to a moment after the nodes were read. */
int cgroup_history_note(void *history, const struct trace_event *event, int64_t time_ns);

/* Lists the cgroups in the tick. Their strings last until the next tick begins. */
int cgroup_history_end(struct cgroup_history *history, const struct traced_cgroups *traced);

/* The path of a cgroup that is remembered, or NULL. */
const char *cgroup_history_path(const struct cgroup_history *history, uint64_t id);
