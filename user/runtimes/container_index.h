/* SPDX-License-Identifier: MIT */
/*
 * Gives cgroups, processes and events the names of their containers and pods. It remembers them,
 * since a runtime deletes its files when a container ends, and an OOM kill is told after that.
 */
#pragma once

#include "model/tick.h"
#include "runtimes/runtimes.h"

/* Set `runtimes.root`, and leave the rest zero. */
struct container_index {
	struct runtimes runtimes;
	struct indexed_names *entries;
	uint64_t round;
	int64_t now_ns;
};

void container_index_free(struct container_index *index);

/* Both return 0 or -ENOMEM. A snapshot gets a blind spot for containers that stay nameless. */
int container_index_name_snapshot(struct container_index *index, struct snapshot *snapshot);
int container_index_name_tick(struct container_index *index, struct tick *tick);
