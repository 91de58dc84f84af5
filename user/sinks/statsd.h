/* SPDX-License-Identifier: MIT */
/* Sends the metrics over UDP, as StatsD gauges with DogStatsD tags. */
#pragma once

#include "model/snapshot.h"

/* Fits one Ethernet frame with room for a tunnel. A longer gauge travels alone. */
#define STATSD_DATAGRAM_BYTES 1432
/* Datadog cuts longer ones, name and colon included. */
#define STATSD_TAG_BYTES 200

struct statsd;

/*
 * `address` is "ADDR:PORT"; nothing need listen there yet. Returns 0 or an error that it has
 * logged: ERR_USAGE for bad text.
 */
int statsd_open(const char *address, struct statsd **out);
void statsd_close(struct statsd **statsd);

/* Never blocks. Returns 0 or a negative errno, which the caller logs; the next call tries anew. */
int statsd_send(struct statsd *statsd, const struct snapshot *snapshot);
