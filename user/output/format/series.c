// SPDX-License-Identifier: MIT
/* Scales the sizes of a sparkline. */
#include "output/format/series.h"

#include "base/minmax.h"
#include "base/value.h"

#define FLAT_FRACTION 100

int series_level(const struct series *series, size_t count, size_t index, int top)
{
	const int64_t sample = series->samples[index];
	int64_t low = sample, high = sample, range;

	if (sample == UNKNOWN)
		return -1;
	for (size_t i = series->count - MIN(count, series->count); i < series->count; i++) {
		if (series->samples[i] == UNKNOWN)
			continue;
		low = MIN(low, series->samples[i]);
		high = MAX(high, series->samples[i]);
	}
	range = MAX(high - low, high / FLAT_FRACTION);
	return range ? (int)lround((double)top * (double)(sample - low) / (double)range) : 0;
}
