/* SPDX-License-Identifier: MIT */
/* An aligned table of cells that are already text. A failure is kept until the end. */
#pragma once

#include <stdio.h>

#include "output/format/style.h"

struct text_grid {
	FILE *out;
	const struct style *style;
	struct libscols_table *table;
	struct libscols_line *line;
	size_t columns;
	size_t filled;
	size_t rows;
	int err;
};

struct text_grid text_grid_begin(FILE *out, const struct style *style);

/* Columns of figures are set flush right, columns of words flush left. */
void text_grid_figures(struct text_grid *grid, const char *heading);
void text_grid_words(struct text_grid *grid, const char *heading);

/* Cells fill one row after the other. A name is made safe to print. */
void text_grid_cell(struct text_grid *grid, const char *text);
void text_grid_name(struct text_grid *grid, const char *raw);

/* Writes a blank line and the table, unless it has no rows, and frees it. Returns 0 or -ENOMEM. */
int text_grid_end(struct text_grid *grid);
