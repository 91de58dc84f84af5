/* SPDX-License-Identifier: MIT */
/* Serves the latest report at /metrics, from a thread of its own. A scrape starts no census. */
#pragma once

#include "model/snapshot.h"

#define METRICS_SERVER_CONNECTIONS 16

struct metrics_server;

/*
 * `address` is "[ADDR:]PORT", on loopback without ADDR. Returns 0 or an error that it has logged:
 * ERR_USAGE for bad text.
 */
int metrics_server_open(const char *address, struct metrics_server **out);
void metrics_server_close(struct metrics_server **server);

/* Keeps nothing of the snapshot. Returns 0, or -ENOMEM, unlogged; the last report then stays. */
int metrics_server_publish(struct metrics_server *server, const struct snapshot *snapshot);

/* /healthz fails before the first report, and when the latest is older than this. */
void metrics_server_set_patience(struct metrics_server *server, int64_t patience_ns);

/* The latest report, and older ones that are still being sent. */
int64_t metrics_server_memory_bytes(const struct metrics_server *server);
