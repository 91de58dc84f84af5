/* SPDX-License-Identifier: MIT */
/* How full the kernel's allocators are. docs/allocators.md defines each term for each kind. */
#pragma once

#include "base/names.h"
#include "model/column.h"

enum allocator_kind {
	ALLOCATOR_ZONE,
	ALLOCATOR_SLAB,
	ALLOCATOR_VMALLOC,
	ALLOCATOR_PERCPU,
	ALLOCATOR_HUGETLB,
	ALLOCATOR_ZSMALLOC,
	ALLOCATOR_KIND_COUNT,
};

extern const char *const allocator_kinds[ALLOCATOR_KIND_COUNT];

/* Where all are known, committed = used + unused + overhead. */
struct fill {
	int64_t reserved;
	int64_t committed;
	int64_t used;
	int64_t unused;
	int64_t overhead;
	int64_t blocks;
	double committed_percent; /* of reserved */
	double used_percent;	  /* this and the rest: of committed */
	double unused_percent;
	double overhead_percent;
};

struct allocator {
	const char *kind;
	const char *name;
	struct fill fill;
	int64_t block_size;  /* UNKNOWN where it varies */
	const char *aliases; /* the caches that are merged with this slab cache, parted by spaces */
};

/* The rows of one kind added up, beside the kernel's counter. */
struct allocator_total {
	const char *kind;
	struct fill fill;
	const char *counter;
	int64_t sum; /* of what the counter counts */
	int64_t kernel;
	int64_t difference;
};

/* The free blocks of one order in one zone. */
struct free_blocks {
	const char *zone;
	int64_t order;
	int64_t blocks;
	int64_t bytes;
};

struct allocators {
	ARRAY(struct allocator) rows;
	ARRAY(struct allocator_total) totals;
	ARRAY(struct free_blocks) free_blocks; /* by zone, then by ascending order */
};

extern const struct row_type allocator_rows;
extern const struct row_type allocator_total_rows;
extern const struct row_type free_block_rows;

/* Works out the percentages. `name` must outlive the list. Returns 0 or -ENOMEM. */
int allocators_add(struct allocators *allocators, enum allocator_kind kind, const char *name,
		   struct fill fill, int64_t block_size);

/* CONFIG_RANDOM_KMALLOC_CACHES makes 16 caches of each size. This is the name of all together. */
const char *slab_common_name(struct names *names, const char *name);

bool allocator_is(const struct allocator *row, enum allocator_kind kind);
struct fill allocators_sum(const struct allocators *allocators, enum allocator_kind kind);

/* Memory of which only the size is known, and that can be UNKNOWN too. */
struct fill fill_opaque(int64_t bytes);

void allocators_free(struct allocators *allocators);
