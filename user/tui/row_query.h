/* SPDX-License-Identifier: MIT */
/* The question that Enter asks about a row, and the tree that answers it. */
#pragma once

#include "analysis/why.h"
#include "output/format/style.h"
#include "tui/listing.h"

/* Owns its strings, so that each new census can answer it again. */
struct row_query {
	const char *title;
	const char *subject; /* as for why_lines() */
	int64_t pid;
	int64_t start_time; /* of that process */
	const char *cgroup;
	/* With one of these, only such objects and the ways to them stay in the tree. */
	const char *id;
	const char *kind;
	const char *name;
	struct names names;
};

/* The listing refers to the tree, and that to the snapshot. Returns 0 or -ENOMEM. */
int row_query_answer(const struct row_query *row_query, const struct snapshot *snapshot,
		     const struct style *style, struct why **why, struct listing *listing);
