/* SPDX-License-Identifier: MIT */
/* Rows of one type, chosen and put in order. The rows themselves stay where they are. */
#pragma once

#include "model/column.h"
#include "model/filter.h"

struct selection {
	const struct row_type *type;
	ARRAY(const void *) rows;
	size_t matched; /* how many passed the filter, listed or not */
};

/* Returns 0 or -ENOMEM. */
int selection_add(struct selection *selection, const void *row);

/* Selects the rows of `source` that pass the filter. Returns 0 or -ENOMEM. */
int selection_fill(struct selection *selection, const struct row_type *type,
		   const struct array *source, const struct filter *filter);

/*
 * Orders the rows by the column `sort`, if the type has it, then by the type's own order, and
 * keeps the first `top` (0: all). Leaves a type without an order alone.
 */
void selection_rank(struct selection *selection, const char *sort, size_t top);

/* Whether any selected row knows the column. */
bool selection_knows(const struct selection *selection, const struct column *column);

/* Whether a selected row has one of the columns that are COLUMN_ON_REQUEST. */
bool selection_has_requested(const struct selection *selection);

void selection_free(struct selection *selection);
