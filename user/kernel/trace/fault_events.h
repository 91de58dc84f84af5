/* SPDX-License-Identifier: MIT */
/* The kernel's software event for page faults, which stands in where it has no tracepoint. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

/* Its name in the table of hooks. */
#define FAULT_EVENT "page-faults"

struct fault_events {
	ARRAY(int) of_cpu; /* -1 for one that was offline */
};

/* Runs a perf_event program for each fault taken in user mode. Errors are logged. */
int fault_events_open(struct fault_events *events, int program);
void fault_events_close(struct fault_events *events);

/* Whether a CPU has run without its event: it came online later, or was offline in between. */
bool fault_events_missed_a_cpu(const struct fault_events *events);
