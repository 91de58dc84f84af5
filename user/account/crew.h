/* SPDX-License-Identifier: MIT */
/*
 * The threads of a census. They share the walk and the sweep. Whatever depends on an order is left
 * to one of them, so the result is the same for any number.
 */
#pragma once

#include "account/decode/table_walk.h"
#include "account/walk/share_log.h"
#include "account/walk/shared_tables.h"
#include "machine/machine.h"

/* What one thread has to itself. The first is the caller's, with the census's reader and walker. */
struct lane {
	struct reader *reader;
	struct table_walker *walker;
	struct share_log first_mappers; /* of pages that then turned out to be shared */
	struct share_log later_mappers;
	struct shared_tables shared;
	struct mark_guard guard;
	struct reader own_reader;
} __attribute__((aligned(64)));

struct crew {
	struct lane *items;
	size_t count;
};

/* Makes do with fewer lanes where more would not fit in `spare_bytes`. Returns 0 or -ENOMEM. */
int crew_open(struct crew *crew, size_t wanted, int64_t spare_bytes, struct reader *reader,
	      struct table_walker *walker, const struct page_layout *layout);
void crew_close(struct crew *crew);

/* Runs `work` in every lane whose thread can be started, and waits for all. */
void crew_run(struct crew *crew, void (*work)(struct lane *lane, void *context), void *context);

/* Of the logs of shared pages, and of all else. */
struct crew_bytes {
	int64_t first_mappers;
	int64_t later_mappers;
	int64_t total;
};

struct crew_bytes crew_memory_bytes(const struct crew *crew);
