// SPDX-License-Identifier: MIT
/* Intersects the firmware's RAM with the zones and the online memory blocks. */
#include "kernel/proc/ram.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/proc/textfile.h"

#define BLOCKS "/sys/devices/system/memory"

/* All RAM has a block, but for one that is being unplugged. */
#define ABSENT_BLOCKS_MAX 4096

struct survey {
	const char *root;
	const struct counters *counters;
	ARRAY(struct pfn_range) system_ram;
	struct pfn_range image;
	uint64_t code_end;
	uint64_t block_pages; /* 0 while the blocks need not be asked */
	size_t absent_blocks;
	struct geometry found;
};

static void survey_free(struct survey *survey)
{
	ARRAY_FREE(&survey->system_ram);
	geometry_free(&survey->found);
}

static bool is_ram(const char *line, const char *name)
{
	/*
	 * On arm64, RAM that the firmware keeps is in the zones and has struct pages. What x86-64
	 * calls "Reserved", with a capital, has neither.
	 */
	if (line[0] != ' ' && strcmp(name, "reserved") == 0)
		return true;
	/* Hotplug drivers add a suffix, as in "System RAM (kmem)". */
	return strncmp(name, "System RAM", strlen("System RAM")) == 0;
}

static int parse_resource(char *line, void *context)
{
	struct survey *survey = context;
	const char *name = strstr(line, " : ");
	char *dash;
	uint64_t start = strtoull(line, &dash, 16), end;
	struct pfn_range *range;

	if (!name || *dash != '-')
		return 0;
	end = strtoull(dash + 1, NULL, 16) + 1;
	name += strlen(" : ");
	if (strcmp(name, "Kernel code") == 0) {
		survey->image.start = start >> PAGE_SHIFT;
		survey->code_end = end >> PAGE_SHIFT;
	}
	/* On arm64 the data include the bss; on x86-64 it follows them. */
	if (strcmp(name, "Kernel data") == 0 || strcmp(name, "Kernel bss") == 0)
		survey->image.end = howmany(end, PAGE_BYTES);
	if (!is_ram(line, name))
		return 0;
	range = ARRAY_PUSH(&survey->system_ram);
	if (!range)
		return -ENOMEM;
	*range = (struct pfn_range){ howmany(start, PAGE_BYTES), end >> PAGE_SHIFT };
	return 0;
}

static bool block_has(const struct survey *survey, uint64_t block, uint32_t node)
{
	char link[PATH_MAX];

	(void)snprintf(link, sizeof(link), "%s" BLOCKS "/memory%" PRIu64 "/node%u", survey->root,
		       block, node);
	return !access(link, F_OK);
}

/* Reading `online` instead would wait for a block that is going offline, which may never end. */
static bool block_is_online(struct survey *survey, uint64_t block)
{
	char path[PATH_MAX], state[32];

	(void)snprintf(path, sizeof(path), "%s" BLOCKS "/memory%" PRIu64 "/state", survey->root,
		       block);
	if (!textfile_first_line(path, state, sizeof(state)))
		return strcmp(state, "offline") != 0;
	survey->absent_blocks++;
	return false;
}

/* The node whose zones hold `pfn`, or -1. Lowers `end` to where the answer may change. */
static int64_t node_at(struct survey *survey, uint64_t pfn, uint64_t *end)
{
	uint64_t block = survey->block_pages ? pfn / survey->block_pages : 0;
	int64_t node = -1;

	ARRAY_FOR_EACH(zone, &survey->counters->zones) {
		uint64_t zone_start = zone->start_pfn, zone_end = zone_start + zone->spanned;

		if (pfn < zone_start) {
			*end = MIN(*end, zone_start);
		} else if (pfn < zone_end) {
			*end = MIN(*end, zone_end);
			if (node < 0 ||
			    (survey->block_pages && block_has(survey, block, zone->node)))
				node = zone->node;
		}
	}
	if (node < 0 || !survey->block_pages)
		return node;
	*end = MIN(*end, (block + 1) * survey->block_pages);
	return block_is_online(survey, block) ? node : -1;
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

static int intersect(struct survey *survey)
{
	uint64_t pfn = 0;

	survey->found.ram.count = 0;
	ARRAY_FOR_EACH(range, &survey->system_ram) {
		for (pfn = MAX(pfn, range->start); pfn < range->end;) {
			uint64_t end = range->end;
			int64_t node = node_at(survey, pfn, &end);

			if (survey->absent_blocks > ABSENT_BLOCKS_MAX)
				return -ERANGE;
			if (node >= 0 && add_ram(&survey->found, pfn, end, node))
				return -ENOMEM;
			pfn = end;
		}
	}
	return 0;
}

static bool matches_zones(const struct survey *survey)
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

int ram_read(const char *root, const struct counters *counters, struct geometry *geometry)
{
	AUTO(survey_free) struct survey survey = { .root = root, .counters = counters };
	char path[PATH_MAX], block_bytes[32];
	int err;

	(void)snprintf(path, sizeof(path), "%s/proc/iomem", root);
	err = textfile_each_line(path, parse_resource, &survey);
	if (!err)
		err = intersect(&survey);

	/* Blocks cost a file each, so ask them only if some are offline or the nodes interleave. */
	(void)snprintf(path, sizeof(path), "%s" BLOCKS "/block_size_bytes", root);
	if (!err && !matches_zones(&survey) &&
	    !textfile_first_line(path, block_bytes, sizeof(block_bytes))) {
		survey.block_pages = strtoull(block_bytes, NULL, 16) >> PAGE_SHIFT;
		err = intersect(&survey);
	}
	if (err == -ERANGE)
		return log_error(err, BLOCKS " lacks much of the RAM that /proc/iomem lists");
	if (err)
		return log_errno(err, "cannot read /proc/iomem");
	if (!survey.found.ram.count)
		return log_error(
			ERR_UNSUPPORTED,
			"/proc/iomem shows no RAM; run it with CAP_SYS_ADMIN and the host's /proc");
	geometry_free(geometry);
	geometry->ram.any = survey.found.ram.any;
	geometry->image = survey.image;
	geometry->code_end = survey.code_end;
	survey.found.ram.any = (struct array){ 0 };
	return 0;
}
