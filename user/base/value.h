/* SPDX-License-Identifier: MIT */
/* Numbers in a snapshot are int64_t or double, and either can be unknown. Text is then NULL. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define UNKNOWN INT64_MIN
#define UNKNOWN_PERCENT ((double)NAN)

static inline int64_t value_add(int64_t a, int64_t b)
{
	return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : a + b;
}

static inline int64_t value_subtract(int64_t a, int64_t b)
{
	return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : a - b;
}

static inline int64_t value_scale(int64_t value, int64_t factor)
{
	return value == UNKNOWN ? UNKNOWN : value * factor;
}

/* Part `index` of `parts` that add up to `value`. */
static inline int64_t value_part(int64_t value, size_t index, size_t parts)
{
	if (value == UNKNOWN)
		return UNKNOWN;
	return value / (int64_t)parts + ((int64_t)index < value % (int64_t)parts);
}
