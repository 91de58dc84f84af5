/* SPDX-License-Identifier: MIT */
/*
 * Where many processes map the same pages at the same address, as a database's workers do, their
 * page tables repeat one another. Such a table is kept once, with who has which of its entries, and
 * so is a huge page. Neither then costs a visit to each page's mark for each process.
 */
#pragma once

#include "account/account.h"
#include "account/walk/mark_guard.h"

/* Empty when zeroed but for the first four. */
struct shared_tables {
	struct mark_guard *guard; /* taking enters it, and the caller leaves it */
	const struct marks *marks;
	const struct geometry *geometry;
	size_t limit_bytes; /* past it, nothing more is taken */
	size_t bytes;
	struct shared_table *tables; /* by address */
	struct shared_run *runs;     /* by PFN */
};

/*
 * Takes those entries of a last-level table that others had before, and returns how many. It clears
 * them, unless it sets `all`, which says that none is left.
 */
uint64_t shared_tables_take(struct shared_tables *shared, uint32_t account, uint64_t address,
			    uint64_t entries[TABLE_ENTRIES], bool *all);

/* Takes a mapping of adjacent pages, if others had all of them before. */
bool shared_tables_take_run(struct shared_tables *shared, uint32_t account, uint64_t pfn,
			    uint64_t pages);

/* After the walk: adds the mappings that were taken to the marks. */
void shared_tables_count(const struct shared_tables *shared);

/* After the sweep: gives each account its shares. */
void shared_tables_credit(const struct shared_tables *shared, struct account *accounts);

void shared_tables_free(struct shared_tables *shared);
