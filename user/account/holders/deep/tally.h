/* SPDX-License-Identifier: MIT */
/* Turns what the deep search has learnt about each object into holdings. */
#pragma once

#include "account/holders/deep/starts.h"

struct deep_results {
	struct graph *graph;
	const struct modules *modules;
	const struct caches *caches;
	struct climb *drivers;
	const struct climb *devices;
	bool leaks_known;
};

int deep_tally(const struct deep_results *results);

#define LEAK_SAMPLES 8

struct leak_samples {
	struct target objects[LEAK_SAMPLES];
	size_t count;
};

/* The function or variable that most of them point to, or NULL. */
const char *leak_hint(const struct deep_results *results, const struct leak_samples *samples);
