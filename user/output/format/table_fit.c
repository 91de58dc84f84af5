// SPDX-License-Identifier: MIT
/* libsmartcols can only cut a cell's end, which is where a path or a name has its meaning. */
#include "output/format/table_fit.h"

#include <libsmartcols.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/array.h"
#include "base/cleanup.h"

#define FIRST_KEPT 3
#define READABLE_CELLS 44
#define LEAST_CELLS 12
#define TREE_CELLS 2 /* for each level */

/* Of the character at `*text`, which it moves past. */
static size_t step(const char **text)
{
	wchar_t character;
	const int bytes = mbtowc(&character, *text, MB_CUR_MAX);

	*text += MAX(bytes, 1);
	return bytes > 0 ? MAX(wcwidth(character), 0) : 1;
}

static size_t cells_of(const char *text)
{
	size_t cells = 0;

	while (text && *text)
		cells += step(&text);
	return cells;
}

static const char *heading_of(struct libscols_table *table, size_t column)
{
	return scols_cell_get_data(scols_column_get_header(scols_table_get_column(table, column)));
}

static size_t indent_of(struct libscols_line *line)
{
	size_t cells = 0;

	while ((line = scols_line_get_parent(line)))
		cells += TREE_CELLS;
	return cells;
}

static void iterator_free(struct libscols_iter **iterator)
{
	scols_free_iter(*iterator);
}

static size_t width_of(struct libscols_table *table, struct libscols_iter *lines, size_t column)
{
	const bool last = column + 1 == scols_table_get_ncols(table);
	size_t width = cells_of(heading_of(table, column));
	struct libscols_line *line;

	scols_reset_iter(lines, SCOLS_ITER_FORWARD);
	while (!scols_table_next_line(table, lines, &line))
		width = MAX(width, (last ? indent_of(line) : 0) +
					   cells_of(scols_cell_get_data(
						   scols_line_get_cell(line, column))));
	return width;
}

static int shorten(struct libscols_cell *cell, size_t room, const char *mark)
{
	const char *text = scols_cell_get_data(cell), *head_end = text, *tail = text;
	const size_t head_room = (room - cells_of(mark)) / 2;
	size_t head = 0, rest = cells_of(text);
	char *short_text;

	if (rest <= room)
		return 0;
	for (const char *next = text; (head += step(&next)) <= head_room;)
		head_end = next;
	while (rest > room - cells_of(mark) - head_room)
		rest -= step(&tail);
	if (asprintf(&short_text, "%.*s%s%s", (int)(head_end - text), text, mark, tail) < 0)
		return -ENOMEM;
	return scols_cell_refer_data(cell, short_text);
}

int table_fit(struct libscols_table *table, const struct style *style, const char *kept)
{
	AUTO(iterator_free) struct libscols_iter *lines = scols_new_iter(SCOLS_ITER_FORWARD);
	const size_t last = scols_table_get_ncols(table) - 1;
	struct libscols_line *line;
	size_t taken = 0, wanted;
	int err = 0;

	if (!lines)
		return -ENOMEM;
	for (size_t column = 0; column < last; column++)
		taken += width_of(table, lines, column) + 1;
	wanted = MIN(width_of(table, lines, last), READABLE_CELLS);
	for (size_t column = last; column-- > FIRST_KEPT && taken + wanted > style->columns;) {
		if (kept && strcasecmp(kept, heading_of(table, column)) == 0)
			continue;
		taken -= width_of(table, lines, column) + 1;
		scols_column_set_flags(scols_table_get_column(table, column), SCOLS_FL_HIDDEN);
	}
	scols_reset_iter(lines, SCOLS_ITER_FORWARD);
	while (!err && !scols_table_next_line(table, lines, &line)) {
		const size_t before = MIN(taken + indent_of(line), style->columns - LEAST_CELLS);

		err = shorten(scols_line_get_cell(line, last), style->columns - before,
			      style->unicode ? "…" : "...");
	}
	return err;
}
