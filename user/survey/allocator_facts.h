/* SPDX-License-Identifier: MIT */
/* What a kernel says of its allocators, in its files or in its memory. */
#pragma once

#include <stdint.h>

#define SLAB_NAME_BYTES 64

struct slab_cache {
	char name[SLAB_NAME_BYTES];
	int64_t active_objects;
	int64_t objects;
	int64_t object_bytes;
	int64_t objects_per_slab; /* never 0 */
	int64_t pages_per_slab;
};

struct zram_stat {
	int64_t original_bytes;
	int64_t compressed_bytes;
	int64_t pool_bytes;
	int64_t same_pages; /* filled with one value, and so not stored */
};

/* The hugetlb pages of one size. The counts may be UNKNOWN. */
struct huge_pool {
	int64_t page_bytes;
	int64_t pages;
	int64_t free;
	int64_t surplus;
	int64_t overcommit; /* can be set to any number */
};
