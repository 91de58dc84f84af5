/* SPDX-License-Identifier: MIT */
/* What each view lists, which columns it prefers, and what Enter asks about its rows. */
#pragma once

#include "analysis/view.h"
#include "tui/frame.h"
#include "tui/row_query.h"

enum tab_id {
	TAB_CGROUPS,
	TAB_PROCESSES,
	TAB_HOLDINGS,
	TAB_SLAB,
	TAB_WHY, /* lists the answer to a row_query, and has no functions */
	TAB_COUNT,
};

struct tab {
	const char *title;
	const char *heading; /* of the labels */
	const char *name;    /* the column that sorts by them */
	const char *size;    /* the column of the first order */
	const char *tracked; /* what the history follows instead of that, in a tick's processes */
	/* The first are the last to give way on a narrow screen. A type may lack some. */
	const char *const *columns;
	bool follows_ticks;
	bool long_labels; /* they get more of the screen */
	/* The filter's snapshot is the frame's census. Returns 0 or -ENOMEM. */
	int (*list)(struct listing *listing, const struct frame *frame,
		    const struct filter *filter);
	/* The strings of the result are the listing's or the frame's. */
	struct row_query (*query_row)(struct listing *listing, const struct entry *entry);
};

/* Stands among the columns for the sparkline. */
#define TREND "trend"

extern const struct tab cgroup_tab;
extern const struct tab process_tab;
extern const struct tab holding_tab;
extern const struct tab slab_tab;
extern const struct tab why_tab;
