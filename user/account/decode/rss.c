// SPDX-License-Identifier: MIT
/* Reads mm_struct.rss_stat: plain numbers in Linux 6.1, and percpu_counters from 6.2. */
#include "account/decode/rss.h"

#include "base/value.h"

/* compute_batch_value() gives this, or twice the number of CPUs if that is more. */
#define BATCH_PAGES_MIN 32
#define RESIDENT_COUNTERS 3
#define COUNT_PAGES_MAX ((int64_t)1 << 40)

/* A counter can lag below zero, and is garbage once its address space is freed. */
static int64_t read_count(struct reader *reader, uint64_t address)
{
	const int64_t pages = (int64_t)read_word(reader, address);

	return pages < 0 || pages > COUNT_PAGES_MAX ? 0 : pages;
}

int64_t rss_counted_bytes(struct reader *reader, uint64_t mm)
{
	const int64_t counters = constant_or(reader, ".NR_MM_COUNTERS", 0);
	uint64_t first, stride;
	int64_t pages = 0;

	if (!counters || !has_field(reader, "mm_struct.rss_stat"))
		return UNKNOWN;
	first = field_address(reader, mm, "mm_struct.rss_stat");
	stride = field_bytes(reader, "mm_struct.rss_stat") / counters;
	if (stride != sizeof(int64_t)) {
		if (stride != field_bytes(reader, "percpu_counter"))
			return UNKNOWN;
		first = field_address(reader, first, "percpu_counter.count");
	}
	for (int64_t i = 0; i < counters; i++)
		if (i != constant(reader, ".MM_SWAPENTS"))
			pages += read_count(reader, first + i * stride);
	if (has_field(reader, "mm_struct.hugetlb_usage"))
		pages += read_count(reader, field_address(reader, mm, "mm_struct.hugetlb_usage"));
	return pages * (int64_t)PAGE_BYTES;
}

int64_t rss_best_bytes(int64_t counted_bytes, int64_t walked_bytes, int64_t cpus)
{
	const int64_t lag_bytes = RESIDENT_COUNTERS * MAX(cpus, 1) *
				  MAX(2 * MAX(cpus, 1), BATCH_PAGES_MIN) * (int64_t)PAGE_BYTES;

	if (counted_bytes == UNKNOWN || walked_bytes <= counted_bytes + lag_bytes)
		return walked_bytes;
	return counted_bytes;
}
