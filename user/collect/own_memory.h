/* SPDX-License-Identifier: MIT */
/* Completes a snapshot's account of memacct itself. */
#pragma once

#include "model/snapshot.h"

/* What the parts have reported through snapshot_add_self(), by where it lies. */
struct own_memory {
	int64_t in_maps;
	int64_t in_heap;
	int64_t bpf_bytes; /* the kernel's figure for all our maps and programs, or UNKNOWN */
};

/* The sum of the components so far. */
int64_t own_memory_total(const struct snapshot *snapshot);

/* Adds the snapshot itself, the program, and what no part has reported. Returns 0 or -ENOMEM. */
int own_memory_complete(struct snapshot *snapshot, const struct own_memory *reported);
