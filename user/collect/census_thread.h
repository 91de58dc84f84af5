/* SPDX-License-Identifier: MIT */
/* Takes snapshots in the background, at a pace that bounds their cost. */
#pragma once

#include "collect/monitor.h"

struct census_thread;

/* The collector must outlive the thread, and take no other snapshots. Errors are logged. */
int census_thread_start(struct collector *collector, const struct census_plan *plan,
			struct census_thread **out);
void census_thread_stop(struct census_thread **thread);

/* These three are as in monitor.h. */
int census_thread_fd(const struct census_thread *thread);
struct snapshot *census_thread_take(struct census_thread *thread);
void census_thread_ask(struct census_thread *thread, const struct collector_request *request);

/* Sets the tick's `census`, and the weighted sizes of its rows. Never waits for a census. */
void census_thread_describe(struct census_thread *thread, struct tick *tick);
