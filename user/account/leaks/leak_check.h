/* SPDX-License-Identifier: MIT */
/* Holds the leak tracer's records against the kernel, and sums up those that are still live. */
#pragma once

#include "account/leaks/leak_stacks.h"
#include "account/decode/page.h"
#include "base/hash.h"

#define STRUCT_PAGE_BATCH 64

struct leak_key {
	uint64_t cache; /* the kmem_cache, or 0 */
	uint32_t kind;	/* enum leak_kind */
	uint16_t stack;
	uint16_t owner;
};

struct leak_sum {
	UT_hash_handle hh;
	struct leak_key key;
	double bytes;
	double count;
	uint32_t age_ticks; /* of the oldest */
	bool estimated;
};

/* Set the first four, and zero the rest. */
struct leak_check {
	const struct leak_scope *scope;
	const struct leak_tables *tables;
	struct leak_stacks *stacks;
	uint32_t start_tick;

	struct leak_sum *sums;
	int64_t stale; /* records of memory that turned out to be free */
	struct reader reader;
	struct page_layout layout;
	uint64_t batch_end; /* the PFN after those in `struct_pages`, or 0 */
	uint8_t struct_pages[(STRUCT_PAGE_BATCH + 1) * STRUCT_PAGE_BYTES_MAX];
};

/* Fills `sums`. Errors are logged. */
int leak_check_run(struct leak_check *check, const struct geometry *geometry);
void leak_check_free(struct leak_check *check);

/* For its parts. */
bool leak_check_page(struct leak_check *check, uint64_t pfn, struct page_info *out);
int leak_check_add(struct leak_check *check, union leak_record record, const struct leak_sum *part);
int leak_check_objects(struct leak_check *check);
