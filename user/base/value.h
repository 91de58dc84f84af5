/* SPDX-License-Identifier: MIT */
/* Numbers in a snapshot are int64_t or double, and either can be unknown. Text is then NULL. */
#pragma once

#include <math.h>
#include <stdbool.h>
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

/* No machine has a larger size or count, and no recording can hold one. */
#define VALUE_FIGURE_MAX (INT64_C(1) << 56)

static inline bool value_is_figure(int64_t value)
{
	return value >= 0 && value <= VALUE_FIGURE_MAX;
}

/* Adds `count` times `unit` if they and the new sum are possible figures, or else returns false. */
static inline bool value_tally(int64_t *sum, int64_t count, int64_t unit)
{
	if (!value_is_figure(count) || !value_is_figure(unit) ||
	    (__int128)count * unit > VALUE_FIGURE_MAX - *sum)
		return false;
	*sum += count * unit;
	return true;
}

/* `count` times `unit`, or UNKNOWN if that is no possible figure. */
static inline int64_t value_product(int64_t count, int64_t unit)
{
	int64_t product = 0;

	return value_tally(&product, count, unit) ? product : UNKNOWN;
}
