// SPDX-License-Identifier: MIT
/* Intersects the firmware's RAM with the zones and the online memory blocks. */
#include "survey/ram_survey.h"

#include <errno.h>
#include <string.h>

void ram_survey_free(struct ram_survey *survey)
{
	ARRAY_FREE(&survey->system_ram);
	geometry_free(&survey->found);
}

static bool is_ram(const char *name, bool nested)
{
	/*
	 * On arm64, RAM that the firmware keeps is in the zones and has struct pages. What x86-64
	 * calls "Reserved", with a capital, has neither.
	 */
	if (!nested && strcmp(name, "reserved") == 0)
		return true;
	/* Hotplug drivers add a suffix, as in "System RAM (kmem)". */
	return strncmp(name, "System RAM", strlen("System RAM")) == 0;
}

int ram_survey_add(struct ram_survey *survey, const char *name, bool nested, uint64_t start,
		   uint64_t end)
{
	struct pfn_range *range;

	if (strcmp(name, "Kernel code") == 0) {
		survey->found.image.start = start >> PAGE_SHIFT;
		survey->found.code_end = end >> PAGE_SHIFT;
	}
	/* On arm64 the data include the bss; on x86-64 it follows them. */
	if (strcmp(name, "Kernel data") == 0 || strcmp(name, "Kernel bss") == 0)
		survey->found.image.end = howmany(end, PAGE_BYTES);
	if (!is_ram(name, nested))
		return 0;
	range = ARRAY_PUSH(&survey->system_ram);
	if (!range)
		return -ENOMEM;
	*range = (struct pfn_range){ howmany(start, PAGE_BYTES), end >> PAGE_SHIFT };
	return 0;
}

/* The node whose zones hold `pfn`, or -1. Lowers `end` to where the answer may change. */
static int64_t node_at(const struct ram_survey *survey, uint64_t pfn, uint64_t *end)
{
	const struct memory_blocks *blocks = &survey->blocks;
	int64_t node = -1;

	ARRAY_FOR_EACH(zone, &survey->counters->zones) {
		uint64_t zone_start = zone->start_pfn, zone_end = zone_start + zone->spanned;

		if (pfn < zone_start) {
			*end = MIN(*end, zone_start);
		} else if (pfn < zone_end) {
			*end = MIN(*end, zone_end);
			if (node < 0 ||
			    (blocks->pages &&
			     blocks->is_on_node(blocks->context, pfn / blocks->pages, zone->node)))
				node = zone->node;
		}
	}
	return node;
}

static int add_ram(struct geometry *found, uint64_t start, uint64_t end, uint32_t node)
{
	struct ram_range *range = found->ram.count ? &found->ram.items[found->ram.count - 1] : NULL;

	if (range && range->end == start && range->node == node) {
		range->end = end;
		return 0;
	}
	range = ARRAY_PUSH(&found->ram);
	if (!range)
		return -ENOMEM;
	*range = (struct ram_range){ .start = start, .end = end, .node = node };
	return 0;
}

int ram_survey_intersect(struct ram_survey *survey)
{
	const struct memory_blocks *blocks = &survey->blocks;
	uint64_t pfn = 0;

	survey->found.ram.count = 0;
	ARRAY_FOR_EACH(range, &survey->system_ram) {
		for (pfn = MAX(pfn, range->start); pfn < range->end;) {
			uint64_t end = range->end;
			const int64_t node = node_at(survey, pfn, &end);
			int online = node >= 0;

			if (online && blocks->pages) {
				end = MIN(end, (pfn / blocks->pages + 1) * blocks->pages);
				online = blocks->is_online(blocks->context, pfn / blocks->pages);
			}
			if (online < 0)
				return online;
			if (online && add_ram(&survey->found, pfn, end, node))
				return -ENOMEM;
			pfn = end;
		}
	}
	return 0;
}

bool ram_survey_matches_zones(const struct ram_survey *survey)
{
	ARRAY_FOR_EACH(zone, &survey->counters->zones) {
		int64_t missing = 0;

		ARRAY_FOR_EACH(sibling, &survey->counters->zones)
			if (sibling->node == zone->node)
				missing += sibling->present;
		ARRAY_FOR_EACH(range, &survey->found.ram)
			if (range->node == zone->node)
				missing -= (int64_t)(range->end - range->start);
		if (missing)
			return false;
	}
	return true;
}

void ram_survey_hand_over(struct ram_survey *survey, struct geometry *geometry)
{
	geometry_free(geometry);
	geometry->ram.any = survey->found.ram.any;
	geometry->image = survey->found.image;
	geometry->code_end = survey->found.code_end;
	survey->found.ram.any = (struct array){ 0 };
}
