/* SPDX-License-Identifier: MIT */
/* The rows of a recording as snapshots. Each call is one transaction, and logs its errors. */
#pragma once

#include "store/database.h"
#include "store/store.h"

struct catalogue {
	ARRAY(int64_t) ids;
	ARRAY(struct store_summary) summaries;
	struct names names;
};

/* Lists the snapshots in the order of appending, and if asked their summaries. */
int select_catalogue(struct database *db, bool summaries, struct catalogue *catalogue);

/* Fills a new snapshot, which is not yet validated. */
/* `wanted` has a bit for each enum list_id to load. */
int select_snapshot(struct database *db, int64_t id, unsigned int wanted,
		    struct snapshot *snapshot);
