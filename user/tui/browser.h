/* SPDX-License-Identifier: MIT */
/* The state of the interface: what each view lists, and where the user is in it. */
#pragma once

#include "tui/trends.h"
#include "tui/tab.h"

#define SEARCH_BYTES 128
#define KEPT_OOM_KILLS 32
#define PANE_MAX_COLUMNS 24

struct pane {
	const struct tab *tab;
	struct listing listing;
	struct trends history;
	struct arrangement arrangement;
	char search[SEARCH_BYTES];
	char *selected; /* the key of the cursor's row; NULL while the cursor rests at the top */
	size_t cursor;	/* among the shown entries */
	size_t first;	/* the first of them on the screen */
};

enum overlay {
	OVERLAY_NONE,
	OVERLAY_KEYS,
	OVERLAY_NOTES,
};

struct oom_kill {
	int64_t time_ns;
	char text[512];
};

struct browser {
	struct style style;
	struct query query;
	struct frame frame;
	int64_t census_ns; /* of the frame's census, which may be gone when the next comes */
	char boot_id[40];  /* of that census */
	struct pane panes[TAB_COUNT];
	enum tab_id current;
	enum tab_id asked_from;
	struct row_query row_query;
	struct why *why;

	struct oom_kill oom_kills[KEPT_OOM_KILLS]; /* the newest first */
	size_t oom_kill_count;			   /* since the start, kept or not */
	int64_t events_ns;			   /* of the last tick whose events were read */

	enum overlay overlay;
	size_t overlay_first; /* line on the screen */
	bool paused;
	bool typing;	   /* keys go to the search */
	char message[512]; /* stays until the next key */
	int page_rows;	   /* how many entries the screen has room for */
};

/* The query's strings must outlive the browser. Every int is 0 or -ENOMEM. */
int browser_new(const struct style *style, const struct query *query, struct browser **out);
void browser_free(struct browser **browser);

/* What the frame points to must last until the next call. */
int browser_show(struct browser *browser, const struct frame *frame);

/* Only adds an earlier frame to the histories. browser_show() must follow before any other use. */
int browser_recall(struct browser *browser, const struct frame *frame);
void browser_forget(struct browser *browser);

int browser_switch(struct browser *browser, enum tab_id tab);

/* Opens the tree of why for the cursor's row, if there is one. */
int browser_ask_why(struct browser *browser);

/* After a change of the sorting, search or folds. The cursor stays on its row. */
int pane_arrange(struct pane *pane);

/* Puts the cursor on a shown entry, or as near as there is one. */
int pane_select(struct pane *pane, ptrdiff_t index);

/* NULL if nothing is shown. */
const struct entry *pane_entry(const struct pane *pane);

/* The names of the columns that it could show, with the one it is sorted by. Returns how many. */
size_t pane_columns(const struct pane *pane, bool traced, const char *names[PANE_MAX_COLUMNS]);

/* The column that the history follows. The pane must have been filled. */
const struct column *pane_tracked(const struct pane *pane);

bool browser_is_traced(const struct browser *browser);
