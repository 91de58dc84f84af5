/* SPDX-License-Identifier: MIT */
/* How short memory is, on the machine and on each node, from the kernel's counters. */
#pragma once

#include "machine/counters.h"
#include "model/snapshot.h"

/* `pinned_slab` is what the kernel counts as reclaimable, although something holds it. */
void system_from_counters(const struct counters *counters, int64_t pinned_slab,
			  struct snapshot *snapshot);
