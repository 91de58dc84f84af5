// SPDX-License-Identifier: MIT
/* The shape of a series of sizes. */
#include "analysis/growth.h"

#include <math.h>
#include <stdlib.h>

#include "base/minmax.h"

#define MAX_PARTS 9
#define FLAT_WITHIN_ONE_IN 20
#define SLOW_IS_ONE_IN 10 /* of the average step */
#define FLAT_STEPS_MIN 2

size_t growth_onset(const int64_t *sizes, size_t count)
{
	const int64_t flat = (sizes[count - 1] - sizes[0]) / FLAT_WITHIN_ONE_IN;
	const int64_t slow = (sizes[count - 1] - sizes[0]) / (int64_t)count / SLOW_IS_ONE_IN;
	size_t onset = 0;

	while (onset + 1 < count && llabs(sizes[onset + 1] - sizes[0]) <= flat)
		onset++;
	/* The end of that start may be rising already. */
	while (onset && sizes[onset] - sizes[onset - 1] > slow)
		onset--;
	if (onset < FLAT_STEPS_MIN || count - onset < GROWTH_MIN_SAMPLES)
		return 0;
	return sizes[onset] - sizes[0] <= slow * (int64_t)onset ? onset : 0;
}

static double floor_of(const int64_t *sizes, size_t count, size_t part, size_t parts)
{
	int64_t lowest = INT64_MAX;

	for (size_t i = part * count / parts; i < (part + 1) * count / parts; i++)
		lowest = MIN(lowest, sizes[i]);
	return (double)lowest;
}

/* Floors, because a heap that is collected now and then leaks only if its low points rise. */
double growth_steadiness(const int64_t *sizes, size_t count)
{
	const size_t parts = MIN(count, MAX_PARTS);
	double rise, even = 0;
	size_t last_start;

	if (count < GROWTH_MIN_SAMPLES)
		return NAN;
	last_start = (parts - 1) * count / parts;
	/* What the floors of a straight line would rise by, unless these rise by more. */
	rise = fmax((double)(sizes[count - 1] - sizes[0]) * (double)last_start /
			    (double)(count - 1),
		    floor_of(sizes, count, parts - 1, parts) - floor_of(sizes, count, 0, parts));
	for (size_t part = 1; part < parts; part++) {
		const size_t samples = part * count / parts - (part - 1) * count / parts;

		even += fmin(floor_of(sizes, count, part, parts) -
				     floor_of(sizes, count, part - 1, parts),
			     rise * (double)samples / (double)last_start);
	}
	return even > 0 ? round(100 * even / rise) / 100 : 0;
}
