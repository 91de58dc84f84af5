/* SPDX-License-Identifier: MIT */
/* Makes the allocators' rows and totals of what a source lists. */
#pragma once

#include "survey/allocator_facts.h"
#include "machine/counters.h"
#include "model/snapshot.h"

struct allocator_survey {
	void *context; /* the source's */
	struct snapshot *snapshot;
	const struct counters *counters;

	struct vmalloc_caller *callers;
	int64_t listed; /* the figures of the current kind added up, which bounds every sum */
};

/* Each hands what it finds to the functions below. An error makes its kind a blind spot. */
struct allocator_lists {
	int (*free_blocks)(struct allocator_survey *survey);
	int (*slab_caches)(struct allocator_survey *survey);
	int (*vmalloc_areas)(struct allocator_survey *survey);
	int (*huge_pools)(struct allocator_survey *survey);
	int (*compressed_pools)(struct allocator_survey *survey);
};

/* Each returns 0, -ENOMEM, or -ERANGE for figures that no machine can have. */
int survey_free_blocks(struct allocator_survey *survey, int64_t node, const char *zone,
		       int64_t order, int64_t blocks);
int survey_slab_cache(const struct slab_cache *cache, void *survey);
/* `pages` is 0 for an area that maps the pages of others. */
int survey_vmalloc_area(struct allocator_survey *survey, const char *caller, int64_t bytes,
			int64_t pages);
int survey_huge_pool(struct allocator_survey *survey, const struct huge_pool *pool);
/* `stat` is NULL if it cannot be read. */
int survey_zram(struct allocator_survey *survey, const char *name, const struct zram_stat *stat);
/* For a kernel whose zswap keeps its pages in zsmalloc. */
int survey_zswap(struct allocator_survey *survey);

/* Adds to the rows that the census made. Logs errors. */
int allocator_survey_run(const struct allocator_lists *lists, void *context,
			 const struct counters *counters, struct snapshot *snapshot);
