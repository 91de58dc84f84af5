// SPDX-License-Identifier: MIT
/* Reading, formatting and comparing the fields that columns describe. */
#include "model/column.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "model/holding.h"

struct column_text column_path(const struct column *column)
{
	struct column_text path;

	(void)snprintf(path.text, sizeof(path.text), "%s%s%s",
		       column->section ? column->section : "", column->section ? "." : "",
		       column->name);
	return path;
}

const struct column *column_find(const struct row_type *type, const char *name)
{
	ARRAY_FOR_EACH(column, &type->columns)
		if (strcmp(column->name, name) == 0 ||
		    (column->section && strcmp(column_path(column).text, name) == 0))
			return column;
	return NULL;
}

const struct column *column_named(const struct row_type *type, const char *name)
{
	const struct column *column = column_find(type, name);

	assert(column);
	return column;
}

bool column_exists(const struct column *column, bool traced)
{
	return traced || !(column->traits & COLUMN_TRACED);
}

bool column_is_known(const struct column *column, const void *row)
{
	switch (column->type) {
	case COLUMN_REAL:
		return isfinite(COLUMN_FIELD(double, column, row));
	case COLUMN_TEXT:
		return COLUMN_FIELD(const char *, column, row) != NULL;
	case COLUMN_FLAG:
	case COLUMN_ADDRESS:
	case COLUMN_PIDS:
		return true;
	default:
		return COLUMN_FIELD(int64_t, column, row) != UNKNOWN;
	}
}

static bool has_flag(const struct row_type *type, const char *name, const void *row)
{
	const struct column *flag = column_find(type, name);

	return flag && COLUMN_FIELD(bool, flag, row);
}

bool column_applies(const struct row_type *type, const struct column *column, const void *row)
{
	return !column->only_if || COLUMN_FIELD(bool, column_named(type, column->only_if), row);
}

bool column_is_estimate(const struct row_type *type, const struct column *column, const void *row)
{
	return column->traits & COLUMN_SAMPLED && has_flag(type, "estimated", row);
}

/* By hand, since snprintf() would cost a tick of many cgroups more than parsing their files. */
static const char *format_integer(uint64_t value, bool is_signed, struct column_text *storage)
{
	const bool negative = is_signed && (int64_t)value < 0;
	char *text = storage->text + sizeof(storage->text);

	*--text = '\0';
	value = negative ? -value : value;
	do {
		*--text = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	if (negative)
		*--text = '-';
	return text;
}

const char *column_format(const struct column *column, const void *row, struct column_text *storage)
{
	const size_t room = sizeof(storage->text);
	char *text = storage->text;

	if (!column_is_known(column, row))
		return NULL;
	switch (column->type) {
	case COLUMN_TEXT:
		return COLUMN_FIELD(const char *, column, row);
	case COLUMN_FLAG:
		return COLUMN_FIELD(bool, column, row) ? "true" : "false";
	case COLUMN_REAL:
		if (COLUMN_FIELD(double, column, row) == 0)
			return "0";
		(void)snprintf(text, room, "%.10g", COLUMN_FIELD(double, column, row));
		return text;
	case COLUMN_ADDRESS:
		(void)snprintf(text, room, "0x%" PRIx64, COLUMN_FIELD(uint64_t, column, row));
		return text;
	case COLUMN_SERIAL:
		return format_integer(COLUMN_FIELD(uint64_t, column, row), false, storage);
	case COLUMN_PIDS:
		return NULL;
	default:
		return format_integer(COLUMN_FIELD(uint64_t, column, row), true, storage);
	}
}

#define ASCENDING(c_type, column, a, b)                                                            \
	COMPARE(COLUMN_FIELD(c_type, column, a), COLUMN_FIELD(c_type, column, b))

int column_compare(const struct column *column, const void *a, const void *b)
{
	bool a_known = column_is_known(column, a), b_known = column_is_known(column, b);

	if (!a_known || !b_known)
		return b_known - a_known;
	switch (column->type) {
	case COLUMN_TEXT:
		return strcmp(COLUMN_FIELD(const char *, column, a),
			      COLUMN_FIELD(const char *, column, b));
	case COLUMN_ID:
		return ASCENDING(int64_t, column, a, b);
	case COLUMN_ADDRESS:
	case COLUMN_SERIAL:
		return ASCENDING(uint64_t, column, a, b);
	case COLUMN_PIDS:
		return COMPARE(COLUMN_FIELD(struct references, column, b).list.count,
			       COLUMN_FIELD(struct references, column, a).list.count);
	case COLUMN_FLAG:
		return -ASCENDING(bool, column, a, b);
	case COLUMN_REAL:
		return -ASCENDING(double, column, a, b);
	default:
		return -ASCENDING(int64_t, column, a, b);
	}
}

const void *row_at(const struct row_type *type, const struct array *rows, size_t index)
{
	return (const char *)rows->items + index * type->row_bytes;
}

const struct array *row_children(const struct row_type *type, const void *row)
{
	return (const struct array *)((const char *)row + type->child_offset);
}
