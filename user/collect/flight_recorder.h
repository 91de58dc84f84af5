/* SPDX-License-Identifier: MIT */
/* Adds to each snapshot of a series what happened since the one before: kills, and peaks. */
#pragma once

#include "model/snapshot.h"
#include "model/traced_cgroups.h"

struct flight_recorder;
struct tracer;

/* Without a tracer, kills are known only by the cgroups' counters. NULL without memory. */
struct flight_recorder *flight_recorder_new(struct tracer *tracer);
void flight_recorder_free(struct flight_recorder **recorder);

/* Before the cgroups are listed: as tracer_read_cgroups(), but starts the peaks anew. */
int flight_recorder_take_peaks(struct flight_recorder *recorder, struct traced_cgroups *out);

/* After they are, with what the first call gave. Errors are logged. */
int flight_recorder_complete(struct flight_recorder *recorder, const struct traced_cgroups *traced,
			     struct snapshot *snapshot);
