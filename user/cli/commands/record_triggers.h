/* SPDX-License-Identifier: MIT */
/* Decides when `record` takes its next report, and when it ends. */
#pragma once

#include <stdint.h>

enum trigger {
	TRIGGER_INTERVAL,
	TRIGGER_SIGNAL,
	TRIGGER_PRESSURE,
	TRIGGER_LIMIT,
	TRIGGER_OOM,
	/* These end the run. */
	TRIGGER_TIME_IS_UP,
	TRIGGER_INTERRUPT,
};

/* As a snapshot has it. Not for those that end the run. */
const char *trigger_name(enum trigger trigger);

struct triggers;

/* From here on SIGUSR1 is held for good; the caller holds SIGINT and SIGTERM. Errors are logged. */
int triggers_open(int64_t interval_ns, int64_t duration_ns, struct triggers **out);
void triggers_close(struct triggers **triggers);

/* A change of the counter, which may be NULL, means that a cgroup is near its limit. */
void triggers_watch_limits(struct triggers *triggers, const uint32_t *counter);

/* Returns an enum trigger, or an error that it has logged. The clocks start at the first call. */
int triggers_wait(struct triggers *triggers);
