/* SPDX-License-Identifier: MIT */
/* A snapshot as the user asked to see it: filtered, grouped, sorted and cut. */
#pragma once

#include "model/group.h"
#include "model/row_types.h"
#include "model/snapshot.h"

enum table {
	/* Derived from the snapshot. */
	TABLE_TOTALS,
	TABLE_LINES,
	TABLE_GROUPS,
	TABLE_MAPPINGS, /* has no rows of its own: they are the children of the processes */
	/* The snapshot's own lists. Every format that is made for programs writes them all. */
	TABLE_PROCESSES,
	TABLE_HOLDINGS,
	TABLE_CGROUPS,
	TABLE_FINDINGS,
	TABLE_CHECKS,
	TABLE_LIMITS,
	TABLE_EVENTS,
	/* Lists that a snapshot has only on request, and that are no part of the report. */
	TABLE_FILES,
	TABLE_COUNT,
	TABLE_FIRST_LIST = TABLE_PROCESSES,
	TABLE_REPORT_END = TABLE_FILES,
};

const struct row_type *table_type(enum table table);

/* Everything, in its usual order, when zeroed. */
struct query {
	struct filter filter;
	enum grouping by;
	const char *sort; /* orders each table that has a column of this name */
	size_t top;	  /* 0: every row */
};

/* Physical memory, the five totals and over-accounted memory. */
#define SHEET_TOTAL_ROWS (TOTAL_COUNT + 2)

struct sheet_rows {
	struct sheet_row totals[SHEET_TOTAL_ROWS];
	struct sheet_row lines[LINE_COUNT];
};

void sheet_rows_fill(struct sheet_rows *rows, const struct sheet *sheet);

struct view {
	const struct snapshot *snapshot;
	struct query query; /* its filter has a path, where a name was asked for */
	struct selection tables[TABLE_COUNT];
	struct groups groups;
	struct sheet_rows sheet;
	struct names names;
};

/* The snapshot and the query's strings must outlive the view. Returns 0 or -ENOMEM. */
int view_new(const struct snapshot *snapshot, const struct query *query, struct view **out);
void view_free(struct view **view);
