/* SPDX-License-Identifier: MIT */
/* The rows of one view, as a tree that can be sorted, searched and folded. A list is a flat one. */
#pragma once

#include "base/names.h"
#include "model/column.h"

#define NO_ENTRY SIZE_MAX

/* The column that comes from the history, where the type of row has none of this name. */
#define GROWTH "growth"

struct entry {
	const void *row;
	const char *key; /* the same in every frame */
	const char *label;
	const char *detail; /* all that names it, for the foot of the screen and for searching */
	int64_t growth;	    /* since the sample before */
	size_t parent;	    /* an earlier entry, or NO_ENTRY */

	/* From listing_arrange(). */
	bool has_children;
	bool folded;
	bool last;	    /* of its siblings */
	size_t first_child; /* in the order of siblings */
};

/* Empty when zeroed. */
struct listing {
	const struct row_type *type;
	ARRAY(struct entry) entries;
	ARRAY(const struct entry *) shown;
	struct names names;
	void *own_rows; /* from malloc(), if the rows are not the frame's */
};

/* The keys of the entries whose children are hidden. */
struct folds {
	ARRAY(char *) keys;
};

struct arrangement {
	const char *sort; /* a column, GROWTH, or NULL for the order of the type */
	bool reversed;
	const char *search; /* keeps the matches and their ancestors, and unfolds them; or "" */
	struct folds folds;
};

/* Both return 0 or -ENOMEM. */
int listing_add(struct listing *listing, struct entry entry);
int listing_arrange(struct listing *listing, const struct arrangement *arrangement);

/* The place among the shown entries, or NO_ENTRY. */
size_t listing_find(const struct listing *listing, const char *key);
const struct entry *listing_parent(const struct listing *listing, const struct entry *entry);
void listing_free(struct listing *listing);

int folds_set(struct folds *folds, const char *key, bool folded);
void folds_free(struct folds *folds);
