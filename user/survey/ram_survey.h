/* SPDX-License-Identifier: MIT */
/* Works out the online RAM of each node from a kernel's resources, zones and memory blocks. */
#pragma once

#include "machine/counters.h"
#include "machine/geometry.h"

/* The units in which memory is plugged and unplugged. */
struct memory_blocks {
	void *context;
	uint64_t pages; /* 0 while they need not be asked */
	/* 1 or 0, or a negative errno that ends the survey. */
	int (*is_online)(void *context, uint64_t block);
	/* Is asked only where the zones of several nodes span the block. */
	bool (*is_on_node)(void *context, uint64_t block, uint32_t node);
};

struct ram_survey {
	const struct counters *counters;
	struct memory_blocks blocks;
	ARRAY(struct pfn_range) system_ram;
	struct geometry found; /* its RAM, its image and the end of its code */
};

void ram_survey_free(struct ram_survey *survey);

/* Takes the lines of /proc/iomem in their order. `end` is exclusive. Returns 0 or -ENOMEM. */
int ram_survey_add(struct ram_survey *survey, const char *name, bool nested, uint64_t start,
		   uint64_t end);

/* Finds the ranges of RAM, anew if it is repeated. */
int ram_survey_intersect(struct ram_survey *survey);

/* False if some blocks are offline, or the nodes interleave, and the blocks were not asked. */
bool ram_survey_matches_zones(const struct ram_survey *survey);

void ram_survey_hand_over(struct ram_survey *survey, struct geometry *geometry);
