// SPDX-License-Identifier: MIT
/* A threshold that rises as a table fills. */
#include "base/ration.h"

#include "base/minmax.h"

/* The first step refuses only what has no size; the second, what is smaller than this. */
#define FIRST_SIZE 4096
/* The last step admits only items of which there can be at most this many. */
#define LAST_ITEMS 64

struct ration ration_make(int64_t limit_bytes, int64_t total_size)
{
	return (struct ration){ .limit_bytes = MAX(limit_bytes, 1), .total_size = total_size };
}

bool ration_is_ample(const struct ration *ration, int64_t used_bytes)
{
	return !ration->limit_bytes || used_bytes < ration->limit_bytes / 2;
}

static int64_t least_size(const struct ration *ration, int64_t used_bytes)
{
	const int64_t half = ration->limit_bytes / 2;
	int64_t steps = 2, step;

	for (int64_t size = FIRST_SIZE; size < ration->total_size / LAST_ITEMS; size *= 2)
		steps++;
	step = (used_bytes - half) / ((ration->limit_bytes - half) / steps + 1);
	return step ? (int64_t)FIRST_SIZE << (step - 1) : 1;
}

bool ration_admits(struct ration *ration, int64_t used_bytes, int64_t size)
{
	if (ration_is_ample(ration, used_bytes) ||
	    (used_bytes < ration->limit_bytes && size >= least_size(ration, used_bytes)))
		return true;
	ration->refused++;
	ration->refused_size += size;
	ration->largest_refused = MAX(ration->largest_refused, size);
	return false;
}
