/* SPDX-License-Identifier: MIT */
/* What each view lists, which columns it prefers, and what Enter asks about its rows. */
#pragma once

#include "analysis/view.h"
#include "tui/frame.h"
#include "tui/why_query.h"

enum topic_id {
	TOPIC_CGROUPS,
	TOPIC_PROCESSES,
	TOPIC_HOLDINGS,
	TOPIC_SLAB,
	TOPIC_WHY, /* lists the answer to an inquiry, and has no functions */
	TOPIC_COUNT,
};

struct topic {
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
	struct inquiry (*inquire)(struct listing *listing, const struct entry *entry);
};

/* Stands among the columns for the sparkline. */
#define TREND "trend"

extern const struct topic cgroup_topic;
extern const struct topic process_topic;
extern const struct topic holding_topic;
extern const struct topic slab_topic;
extern const struct topic why_topic;
