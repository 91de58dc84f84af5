// SPDX-License-Identifier: MIT
/* More threads cost more CPU time in all, so each must have enough to do. */
#include "collect/thread_count.h"

#define BYTES_PER_THREAD ((int64_t)6 << 30)
#define THREADS_MAX 32
/* A page table of 4 KiB costs the walk about as much as these cost the census. */
#define BYTES_PER_TABLE_BYTE 32

static size_t count_nodes(const struct geometry *geometry)
{
	uint64_t nodes = 0;

	ARRAY_FOR_EACH(range, &geometry->ram)
		nodes |= UINT64_C(1) << range->node % 64;
	return __builtin_popcountll(nodes);
}

size_t threads_for(const struct counters *counters, const struct geometry *geometry)
{
	const int64_t used = value_subtract(counters->mem_total, counters->mem_free);
	const int64_t tables = MAX(counters->page_tables, 0) * BYTES_PER_TABLE_BYTE;
	const size_t by_size = (MAX(used, 0) + tables) / BYTES_PER_THREAD;

	/* Remote memory is slow to read, and more threads hide more of the waiting. */
	return by_size < 2 ? 1 : MIN(MAX(by_size, count_nodes(geometry)), THREADS_MAX);
}
