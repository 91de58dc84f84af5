/* SPDX-License-Identifier: MIT */
/*
 * Walks page tables without their locks. A table can be freed and reused at any moment, so each
 * is copied only after its struct page shows a table, and used only if it still does afterwards.
 */
#pragma once

#include "account/decode/page.h"
#include "machine/page_table.h"

enum table_choice {
	TABLE_SKIP,
	TABLE_ENTER,
	TABLE_STOP, /* ends the whole walk */
};

/* Calls come in ascending order of address. */
struct table_visitor {
	void *context;
	/* A table of that level, about to be copied, which maps from `address` up. */
	enum table_choice (*table)(void *context, uint64_t address, unsigned int level,
				   uint64_t pfn);
	/* Adjacent pages of RAM at adjacent addresses. */
	void (*pages)(void *context, uint64_t address, uint64_t pfn, uint64_t count);
	/* May be NULL. Takes scattered small pages instead: up to a table of adjacent addresses. */
	void (*scattered)(void *context, uint64_t address, const uint64_t *pfns, uint64_t count);
	void (*swapped)(void *context, uint64_t address); /* may be NULL */
	/* May be NULL. Sees a last-level table first, and may clear entries, or return true to skip
	 * it. */
	bool (*last_level)(void *context, uint64_t address, uint64_t entries[TABLE_ENTRIES]);
	/* If `parts` is over 1, it gets only every so many stripes of addresses, and all higher
	 * tables. */
	unsigned int part, parts;
	bool only_accessed; /* leaves out the pages whose accessed bit is clear */
	bool only_clean;    /* leaves out the pages that were written through their entry */
};

struct table_walker;

struct table_walker *table_walker_new(struct reader *reader, const struct page_layout *layout);
void table_walker_free(struct table_walker **walker);
int64_t table_walker_memory_bytes(void);

/* False if the address space is gone. */
bool table_walk_user(struct table_walker *walker, uint64_t mm, const struct table_visitor *visitor);
bool table_walk_kernel(struct table_walker *walker, const struct table_visitor *visitor);
