// SPDX-License-Identifier: MIT
/* Feeds libsmartcols cell by cell. */
#include "output/format/text_grid.h"

#include <libsmartcols.h>

#include "output/format/text_table.h"

struct text_grid text_grid_begin(FILE *out, const struct style *style)
{
	struct libscols_table *table = text_table_new(out, style);

	return (struct text_grid){ out, style, table, .err = table ? 0 : -ENOMEM };
}

static void add_column(struct text_grid *grid, const char *heading, int flags)
{
	if (!grid->err)
		grid->err = text_table_add_heading(grid->table, grid->style, heading, flags);
	grid->filled = ++grid->columns;
}

void text_grid_figures(struct text_grid *grid, const char *heading)
{
	add_column(grid, heading, SCOLS_FL_RIGHT);
}

void text_grid_words(struct text_grid *grid, const char *heading)
{
	add_column(grid, heading, 0);
}

void text_grid_cell(struct text_grid *grid, const char *text)
{
	if (grid->err)
		return;
	if (grid->filled == grid->columns) {
		grid->line = scols_table_new_line(grid->table, NULL);
		grid->filled = 0;
		grid->rows++;
	}
	grid->err = grid->line ? scols_line_set_data(grid->line, grid->filled++, text) : -ENOMEM;
}

void text_grid_name(struct text_grid *grid, const char *raw)
{
	char safe[STYLE_NAME_BYTES];

	text_grid_cell(grid, style_name(grid->style, raw, safe));
}

int text_grid_end(struct text_grid *grid)
{
	if (!grid->err && grid->rows) {
		(void)fputc('\n', grid->out);
		grid->err = text_table_print(grid->table, grid->style, NULL);
	}
	scols_unref_table(grid->table);
	grid->table = NULL;
	return grid->err;
}
