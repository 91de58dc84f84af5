// SPDX-License-Identifier: MIT
/* Tables through libsmartcols. */
#include "output/format/text_table.h"

#include <ctype.h>
#include <libsmartcols.h>
#include <string.h>

#include "base/cleanup.h"
#include "model/holding.h"
#include "output/format/table_fit.h"

/* libsmartcols holds every cell until it prints, so a long table goes out in parts. */
#define PART_ROWS 2000

static bool layout_has(const struct text_layout *layout, const struct column *column)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i] == column)
			return true;
	return false;
}

static const struct column *first_column_of(const struct row_type *type, char *alternatives)
{
	const char *name = strsep(&alternatives, "|");

	while (alternatives && !column_find(type, name))
		name = strsep(&alternatives, "|");
	return column_named(type, name);
}

void text_layout_add_known(struct text_layout *layout, const char *names,
			   const struct selection *selection)
{
	while (*names && layout->count < TEXT_TABLE_MAX_COLUMNS) {
		const size_t length = strcspn(names, " ");
		const struct column *column;
		struct column_text name;

		(void)snprintf(name.text, sizeof(name.text), "%.*s", (int)length, names);
		names += length + strspn(names + length, " ");
		column = first_column_of(layout->type, name.text);
		if (!layout_has(layout, column) &&
		    (!selection || selection_knows(selection, column)))
			layout->columns[layout->count++] = column;
	}
}

void text_layout_add(struct text_layout *layout, const char *names)
{
	text_layout_add_known(layout, names, NULL);
}

void text_layout_add_sorted(struct text_layout *layout, const char *sort)
{
	layout->sort = sort;
	if (sort && column_find(layout->type, sort) &&
	    !(layout->last.heading && strcmp(sort, layout->last.heading) == 0))
		text_layout_add(layout, sort);
}

struct libscols_table *text_table_new(FILE *out, const struct style *style)
{
	struct libscols_table *table = scols_new_table();

	if (!table)
		return NULL;
	scols_table_set_stream(table, out);
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_colors(table, style->colour);
	scols_table_enable_ascii(table, !style->unicode);
	scols_table_enable_noencoding(table, true); /* it would escape our escapes */
	return table;
}

int text_table_print(struct libscols_table *table, const struct style *style, const char *kept)
{
	return (style->columns ? table_fit(table, style, kept) : 0) ?: scols_print_table(table);
}

static void table_release(struct libscols_table **table)
{
	scols_unref_table(*table);
}

struct column_text text_table_heading(const char *name)
{
	struct column_text heading = { "" };

	for (size_t i = 0; name[i] && i + 1 < sizeof(heading.text); i++)
		heading.text[i] = (char)toupper((unsigned char)name[i]);
	return heading;
}

int text_table_add_heading(struct libscols_table *table, const struct style *style,
			   const char *name, int flags)
{
	struct libscols_column *added =
		scols_table_new_column(table, text_table_heading(name).text, 0, flags);

	if (!added)
		return -ENOMEM;
	if (!style->colour)
		return 0;
	return scols_cell_set_color(scols_column_get_header(added), "bold");
}

const char *text_table_cell(const struct style *style, const struct row_type *type,
			    const struct column *column, const void *row, struct column_text *out)
{
	struct column_text storage;
	const char *value = column_format(column, row, &storage);
	struct size_text size;

	if (!column_applies(type, column, row))
		return "-";
	if (column->type == COLUMN_TEXT)
		return COLUMN_FIELD(const char *, column, row) ?: "-";
	if (column->type == COLUMN_PIDS) {
		size = style_count(
			(int64_t)COLUMN_FIELD(struct references, column, row).list.count);
		value = size.text;
	}
	if (value && column->type == COLUMN_BYTES) {
		size = style_short_size(style, COLUMN_FIELD(int64_t, column, row));
		value = size.text;
	}
	(void)snprintf(out->text, sizeof(out->text), "%s%.40s",
		       value && column_is_estimate(type, column, row) ? "~" : "",
		       value ? value : "?");
	return out->text;
}

static int add_row(struct libscols_table *table, const struct style *style,
		   const struct text_layout *layout, const void *row)
{
	struct libscols_line *line = scols_table_new_line(table, NULL);
	char cell[STYLE_NAME_BYTES];
	int err = line ? 0 : -ENOMEM;

	for (size_t i = 0; i < layout->count && !err; i++) {
		struct column_text storage;

		style_name(style,
			   text_table_cell(style, layout->type, layout->columns[i], row, &storage),
			   cell);
		err = scols_line_set_data(line, i, cell);
	}
	if (!err && layout->last.describe) {
		AUTO(names_free) struct names names = { 0 };

		style_name(style, layout->last.describe(&names, row, layout->last.context), cell);
		err = names.exhausted ? -ENOMEM : scols_line_set_data(line, layout->count, cell);
	}
	return err;
}

static int write_part(FILE *out, const struct style *style, const struct text_layout *layout,
		      const void *const *rows, size_t count)
{
	AUTO(table_release) struct libscols_table *table = text_table_new(out, style);
	int err = table ? 0 : -ENOMEM;

	for (size_t i = 0; i < layout->count && !err; i++)
		err = text_table_add_heading(
			table, style, layout->columns[i]->name,
			layout->columns[i]->type == COLUMN_TEXT ? 0 : SCOLS_FL_RIGHT);
	if (!err && layout->last.describe)
		err = text_table_add_heading(table, style, layout->last.heading, 0);
	for (size_t i = 0; i < count && !err; i++)
		err = add_row(table, style, layout, rows[i]);
	return err ?: text_table_print(table, style, layout->sort);
}

int text_table_write(FILE *out, const struct style *style, const struct text_layout *layout,
		     const struct selection *selection, size_t limit)
{
	const size_t count = MIN(selection->rows.count, limit);
	int err = 0;

	for (size_t first = 0; first < count && !err && !ferror(out); first += PART_ROWS)
		err = write_part(out, style, layout, selection->rows.items + first,
				 MIN(count - first, PART_ROWS));
	return err;
}
