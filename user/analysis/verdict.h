/* SPDX-License-Identifier: MIT */
/* Whether memory is short, and what shows it. */
#pragma once

#include "model/snapshot.h"

enum verdict_level {
	VERDICT_UNKNOWN, /* no sign of trouble, but available memory could not be read */
	VERDICT_FINE,
	VERDICT_TIGHT,
	VERDICT_SHORT,
	VERDICT_LEVELS,
};

#define VERDICT_CAUSES_MAX 24

struct verdict {
	enum verdict_level level;
	bool little_available;
	bool pressure;
	bool swap_full; /* set only beside little_available: on its own, full swap does no harm */
	size_t exhausted_nodes;
	size_t binding_limits;
	/* panic, available, swap, pressure, node, and the kinds of the limits that bind; each once.
	 */
	const char *causes[VERDICT_CAUSES_MAX];
	size_t cause_count;
};

/* As scripts see them. */
extern const char *const verdict_states[VERDICT_LEVELS];

/*
 * Short: under 5% of memory (at most 4 GiB) is available, tasks waited for memory 10% of the time,
 * a node is exhausted, or the OOM killer has panicked. Tight: under 10% (at most 8 GiB), or 1% of
 * the time; with 90% of swap in use, that little memory is short. A limit that binds raises the
 * verdict to its own state. OOM kills decide nothing, as they may be months old.
 */
struct verdict verdict_judge(const struct snapshot *snapshot);
