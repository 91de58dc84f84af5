// SPDX-License-Identifier: MIT
/* Unknown values, and the terms of a sheet by name. */
#include "store/field.h"

#include <string.h>

void fields_clear(const struct row_type *type, void *row)
{
	ARRAY_FOR_EACH(column, &type->columns) {
		if (column->type == COLUMN_REAL)
			FIELD(double, column, row) = UNKNOWN_PERCENT;
		else if (column->type == COLUMN_BYTES || column->type == COLUMN_TALLY ||
			 column->type == COLUMN_ID || column->type == COLUMN_SERIAL)
			FIELD(int64_t, column, row) = UNKNOWN;
	}
}

void *fields_push(const struct row_type *type, struct array *rows)
{
	void *row = array_push(rows, type->row_bytes);

	if (row)
		fields_clear(type, row);
	return row;
}

static int64_t *term_of(struct sheet *sheet, const char *name)
{
	const enum line line = line_by_name(name);

	if (line < LINE_COUNT)
		return &sheet->lines[line];
	if (strcmp(name, TERM_PHYSICAL) == 0)
		return &sheet->physical;
	if (strcmp(name, TERM_OVER_ACCOUNTED) == 0)
		return &sheet->over_accounted;
	return &sheet->lines[LINE_UNACCOUNTED_UNTYPED];
}

bool field_add_to_sheet(struct sheet *sheet, const char *name, int64_t bytes)
{
	int64_t *term = term_of(sheet, name);

	if (bytes == UNKNOWN && line_by_name(name) < LINE_COUNT && !*term) {
		*term = UNKNOWN;
		return true;
	}
	if (bytes < 0 || *term == UNKNOWN || bytes > FIELD_MAX / LINE_COUNT - *term)
		return false;
	*term += bytes;
	return true;
}
