/* SPDX-License-Identifier: MIT */
/* The SysV shared memory segments of every IPC namespace that a task is in. */
#pragma once

#include "account/holders/holder.h"

struct segment {
	uint64_t mapping;
	uint32_t creator; /* its pid; 0 outside our PID namespace */
	bool creator_lives;
	bool removed; /* by IPC_RMID: it goes when the last process detaches */
	bool foreign; /* in another IPC namespace than ours */
};

struct segments {
	ARRAY(struct segment) list; /* by ascending mapping */
};

int segments_read(struct holder_context *ctx, struct segments *out);
const struct segment *segments_find(const struct segments *segments, uint64_t mapping);
