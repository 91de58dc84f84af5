/* SPDX-License-Identifier: MIT */
/* The kernel's settings that limit memory, with their use, as the limits of a snapshot. */
#pragma once

#include "model/snapshot.h"

#define OVERCOMMIT_NEVER 2

/* What all sockets of a protocol have, and the last two figures of its sysctl. */
struct socket_memory {
	int64_t used;
	int64_t pressure;
	int64_t most;
};

/* Sizes are bytes, and any figure may be UNKNOWN. */
struct tunables {
	int64_t installed;
	int64_t crash_kernel;
	int64_t min_free;
	int64_t max_map_count;
	/* Only with strict overcommit: */
	int64_t committed;
	int64_t commit_limit;
	const struct process *largest_committer; /* by private writable mappings; may be NULL */
	int64_t largest_commitment;
	struct socket_memory tcp, udp;
};

/* Returns 0 or -ENOMEM. */
int tunables_apply(const struct tunables *tunables, struct snapshot *snapshot);

/* Whether the size or the inodes of a tmpfs are worth a row. */
bool tmpfs_limit_is_notable(const struct snapshot *snapshot, const struct limit *limit);
