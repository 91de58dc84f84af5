/* SPDX-License-Identifier: MIT */
/* The CPU time of each step of some work, for --debug. */
#pragma once

#include "base/clock.h"
#include "base/log.h"

struct stopwatch {
	int64_t lap_start_ns;
};

static inline struct stopwatch stopwatch_start(void)
{
	/* This clock takes a system call. */
	return (struct stopwatch){ log_debug_enabled() ? clock_now_ns(CLOCK_THREAD_CPUTIME_ID) :
							 0 };
}

/* Logs what this thread has used since the start or the last lap. */
static inline void stopwatch_lap(struct stopwatch *watch, const char *step)
{
	if (!log_debug_enabled())
		return;
	log_debug("CPU time of %s: %.3f ms", step,
		  (double)(stopwatch_start().lap_start_ns - watch->lap_start_ns) / NS_PER_MS);
	*watch = stopwatch_start();
}
