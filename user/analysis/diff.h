/* SPDX-License-Identifier: MIT */
/* What changed between two snapshots, as the user asked to see it. Every figure is B - A. */
#pragma once

#include "analysis/view.h"

enum presence {
	PRESENCE_BOTH,
	PRESENCE_NEW,
	PRESENCE_GONE,
	PRESENCE_RECREATED, /* a cgroup of the same path */
	PRESENCE_ENTERED,   /* only B lists it, and it may be in A's remainder row */
	PRESENCE_LEFT,	    /* the other way round */
	PRESENCE_COUNT,
};

/* Follows each row of a diff. */
struct change {
	enum presence presence;
	const char *state; /* its name: "both", "new", ... */
	/* The figure that ranks the table. UNKNOWN on a side that may have left the row out. */
	int64_t before;
	int64_t after;
	int64_t margin; /* the most that such a side can have had; else 0 */
	/* If a side lacks the table's figure, the column that `before` and `after` are of; or NULL.
	 */
	const char *measure;
	int64_t bytes; /* the change in what they are of */
};

/*
 * A row is the report's (struct process, ...) from B, or else from A, with differences for its
 * amounts, and then a struct change. `type` has the columns of both, so any writer of rows fits.
 */
struct diff_rows {
	struct row_type type;
	struct selection selection; /* filtered, largest change first, and cut */
	ARRAY(struct column) columns;
	struct array rows; /* all that pass the filter */
};

struct diff {
	const struct snapshot *before; /* A */
	const struct snapshot *after;  /* B */
	struct query query;
	bool rebooted; /* also set for another machine */
	bool other_host;
	bool reversed; /* B is older than A */
	bool traced;   /* one run of the tracers saw both, so the traced columns compare */

	struct sheet sheet;
	struct system system;
	/* A table that is not compared has no `selection.type`. Totals keep their order. */
	struct diff_rows tables[TABLE_COUNT];
	ARRAY(const char *) notes; /* sentences: what a reader must know about this pair */

	struct view *views[2]; /* of A and B; rows borrow from them */
	struct names names;
};

/* The snapshots and the query's strings must outlive the diff. Returns 0 or -ENOMEM. */
int diff_new(const struct snapshot *before, const struct snapshot *after, const struct query *query,
	     struct diff **out);
void diff_free(struct diff **diff);

static inline const struct change *diff_change(const struct row_type *type, const void *row)
{
	return (const struct change *)((const char *)row + type->row_bytes) - 1;
}
