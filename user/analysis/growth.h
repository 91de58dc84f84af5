/* SPDX-License-Identifier: MIT */
/* Tells steady growth from a jump or a sawtooth. docs/history.md states the method. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GROWTH_MIN_SAMPLES 4
#define GROWTH_STEADY 0.5

/* Both take known sizes, oldest first, of which the last is above the first. */

/* Where the growth begins: after a flat start, or else at 0. */
size_t growth_onset(const int64_t *sizes, size_t count);

/* From 0 to 1: the share of the growth that came evenly. NaN with too few samples. */
double growth_steadiness(const int64_t *sizes, size_t count);
