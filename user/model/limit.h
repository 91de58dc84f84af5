/* SPDX-License-Identifier: MIT */
/* A limit that can bind before RAM runs out, and how much of it is in use. */
#pragma once

#include <string.h>

#include "model/column.h"

/* The kinds and states are public, and docs/limits.md explains each. */
#define LIMIT_CGROUP_MAX "cgroup_max"
#define LIMIT_CGROUP_HIGH "cgroup_high"
#define LIMIT_CGROUP_SWAP "cgroup_swap"
#define LIMIT_SWAP "swap"
#define LIMIT_COMMIT "commit"
#define LIMIT_MAP_COUNT "map_count"
#define LIMIT_TCP "tcp_memory"
#define LIMIT_UDP "udp_memory"
#define LIMIT_TMPFS "tmpfs"
#define LIMIT_TMPFS_INODES "tmpfs_inodes"
#define LIMIT_CPUSET "cpuset"
#define LIMIT_WATERMARKS "watermarks"
#define LIMIT_FRAGMENTATION "fragmentation"

#define SCOPE_MACHINE "machine"

#define STATE_OK "ok"
#define STATE_TIGHT "tight"
#define STATE_SHORT "short"

struct limit {
	const char *kind;
	const char *scope; /* what it applies to: the machine, a cgroup, a process, a mount */
	int64_t used;	   /* bytes, or a number of mappings or inodes */
	int64_t limit;
	bool estimated;
	const char *state;
	const char *text; /* what binds, and what to do; NULL while the state is ok */

	/* For the analysis. Not saved. */
	const char *culprit; /* who or what uses most of it, if that is known */
	int64_t soft_limit;  /* from where the kernel holds back; 0 if there is none */
};

extern const struct row_type limit_rows;

static inline bool limit_is(const struct limit *limit, const char *kind)
{
	return strcmp(limit->kind, kind) == 0;
}

static inline bool limit_in_state(const struct limit *limit, const char *state)
{
	return limit->state && strcmp(limit->state, state) == 0;
}
