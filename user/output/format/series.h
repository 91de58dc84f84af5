/* SPDX-License-Identifier: MIT */
/* The sizes behind a sparkline. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SERIES_SAMPLES 30

struct series {
	size_t count;
	int64_t samples[SERIES_SAMPLES]; /* oldest first; any can be UNKNOWN */
};

/*
 * How high a sample stands between the lowest and the highest of the last `count`, from 0 to
 * `top`; -1 if unknown. A range under 1% of the highest is not blown up to full height.
 */
int series_level(const struct series *series, size_t count, size_t index, int top);
