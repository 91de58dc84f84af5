// SPDX-License-Identifier: MIT
/* Look-ups in a machine's ranges of RAM. */
#include "machine/geometry.h"

const struct ram_range *geometry_range(const struct geometry *geometry, uint64_t pfn)
{
	size_t low = 0, high = geometry->ram.count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct ram_range *range = &geometry->ram.items[middle];

		if (pfn < range->start)
			high = middle;
		else if (pfn >= range->end)
			low = middle + 1;
		else
			return range;
	}
	return NULL;
}

uint64_t geometry_start_pfn(const struct geometry *geometry)
{
	return geometry->ram.count ? geometry->ram.items[0].start : 0;
}

uint64_t geometry_end_pfn(const struct geometry *geometry)
{
	return geometry->ram.count ? geometry->ram.items[geometry->ram.count - 1].end : 0;
}

uint64_t geometry_pages(const struct geometry *geometry)
{
	uint64_t pages = 0;

	ARRAY_FOR_EACH(range, &geometry->ram)
		pages += range->end - range->start;
	return pages;
}

size_t geometry_number_sections(const struct geometry *geometry, __u64 *places)
{
	uint64_t section = 0;
	size_t count = 0;

	ARRAY_FOR_EACH(range, &geometry->ram) {
		section = MAX(section, range->start >> SECTION_SHIFT);
		for (; section << SECTION_SHIFT < range->end; section++) {
			count++;
			if (places)
				places[section] = count;
		}
	}
	return count;
}

void geometry_free(struct geometry *geometry)
{
	ARRAY_FREE(&geometry->ram);
}
