/* SPDX-License-Identifier: MIT */
/* Rows of any type as an aligned table. Put the longest text last: see table_fit.h. */
#pragma once

#include <stdio.h>

#include "model/selection.h"
#include "output/format/style.h"

#define TEXT_TABLE_MAX_COLUMNS 24

struct libscols_table;

/* Which columns are shown. Set `type`, and perhaps `last`, and leave the rest zero. */
struct text_layout {
	const struct row_type *type;
	const struct column *columns[TEXT_TABLE_MAX_COLUMNS];
	size_t count;
	const char *sort; /* a column that a narrow terminal keeps */
	/* A last column of text that is put together from the row, with strings from `names`. */
	struct {
		const char *heading;
		const char *(*describe)(struct names *names, const void *row, const void *context);
		const void *context;
	} last;
};

/* Appends the columns in a list such as "pid comm", but none twice. The type must have each; of
 * "comm|name", at least one. */
void text_layout_add(struct text_layout *layout, const char *names);

/* The same, leaving out those that no selected row knows. */
void text_layout_add_known(struct text_layout *layout, const char *names,
			   const struct selection *selection);

/* Appends the column that --sort names, if any, unless the last column is in its place. */
void text_layout_add_sorted(struct text_layout *layout, const char *sort);

/* Writes at most `limit` rows. Returns 0 or -ENOMEM; write errors stay in the stream. */
int text_table_write(FILE *out, const struct style *style, const struct text_layout *layout,
		     const struct selection *selection, size_t limit);

/* What stands above a column, and in it. A name still has to be made safe to print. */
struct column_text text_table_heading(const char *name);
const char *text_table_cell(const struct style *style, const struct row_type *type,
			    const struct column *column, const void *row, struct column_text *out);

/* For a table that is no list of rows, such as a tree. NULL and -ENOMEM are the failures. */
struct libscols_table *text_table_new(FILE *out, const struct style *style);
int text_table_add_heading(struct libscols_table *table, const struct style *style,
			   const char *name, int flags);

/* Fits it to the terminal, if there is one, and prints it. `kept` may be NULL. */
int text_table_print(struct libscols_table *table, const struct style *style, const char *kept);
