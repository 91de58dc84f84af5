/* SPDX-License-Identifier: MIT */
/* Columns are data: one table per type of row drives every format, sorting and help. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/array.h"
#include "base/value.h"

struct filter;

enum column_type {
	COLUMN_BYTES,	/* int64_t */
	COLUMN_TALLY,	/* int64_t: how many */
	COLUMN_ID,	/* int64_t: which one */
	COLUMN_REAL,	/* double */
	COLUMN_FLAG,	/* bool */
	COLUMN_TEXT,	/* const char * */
	COLUMN_ADDRESS, /* uint64_t: a user address, written as a hex string */
	COLUMN_SERIAL,	/* int64_t: an unsigned id that can pass 2^53, written as a string */
	COLUMN_PIDS,	/* struct references: a list, which each format writes in its own way */
};

enum column_trait {
	COLUMN_TRACED = 1 << 0,	 /* exists only in a traced snapshot */
	COLUMN_SAMPLED = 1 << 1, /* an estimate, if the row's `estimated` column is set */
	COLUMN_KEY = 1 << 2,	 /* repeated before each child row in a flat table */
	COLUMN_STAND_IN =
		1 << 3, /* ranks a row in place of the column before, if that is unknown */
	COLUMN_ON_REQUEST = 1 << 4, /* a list in which no row has it is written without it */
};

/* The newest `edition`. The first column that is added after a release starts another. */
#define COLUMN_EDITION_NEWEST 1

struct column {
	const char *name;
	enum column_type type;
	unsigned int traits;
	size_t offset;
	const char *help;
	const char *section; /* the nested object that holds it; its columns are neighbours */
	const char *only_if; /* a flag; where it is not set, no value is none rather than unknown */
	unsigned int edition; /* CSV writes newer editions last, so that no column ever moves */
};

/* `type` is the end of a COLUMN_ name. Designated initialisers may follow the help. */
#define COLUMN(row, member, column_name, column_type, ...)                                         \
	{                                                                                          \
		.name = (column_name), .type = COLUMN_##column_type,                               \
		.offset = offsetof(row, member), .help = __VA_ARGS__                               \
	}

#define ROW_ORDER_MAX 5

struct row_type {
	const char *name; /* of the list: "processes" */
	size_t row_bytes;
	struct {
		const struct column *items;
		size_t count;
	} columns;
	/* Columns that rank the rows. Without any, rows keep their order and none is cut. */
	const char *order[ROW_ORDER_MAX];
	bool (*matches)(const void *row, const struct filter *filter); /* NULL: always */
	const struct row_type *child; /* rows within a row, in a verbose snapshot */
	size_t child_offset;	      /* of their ARRAY */
	bool child_in_terse;	      /* a terse snapshot has them too */
};

#define ROW_LAYOUT(row, table) .row_bytes = sizeof(row), .columns = { table, ARRAY_SIZE(table) }

/* The field of a row, as the C type that the column's type stands for. */
#define COLUMN_FIELD(c_type, column, row)                                                          \
	(*(__typeof__(c_type) const *)((const char *)(row) + (column)->offset))

struct column_text {
	char text[48];
};

/* Takes "faults" as well as "traced.faults". Returns NULL if there is no such column. */
const struct column *column_find(const struct row_type *type, const char *name);

/* For a name that the code gives. A misspelt one ends the program, and so fails its tests. */
const struct column *column_named(const struct row_type *type, const char *name);

/* The name, after its section and a dot if it has one. */
struct column_text column_path(const struct column *column);

bool column_exists(const struct column *column, bool traced);
bool column_is_known(const struct column *column, const void *row);
bool column_applies(const struct row_type *type, const struct column *column, const void *row);
bool column_is_estimate(const struct row_type *type, const struct column *column, const void *row);

/* The exact value for a program to read, or NULL if unknown or a list. Text is not escaped. */
const char *column_format(const struct column *column, const void *row,
			  struct column_text *storage);

/* Negative if `a` is listed first: amounts descend, names and ids ascend, unknown is last. */
int column_compare(const struct column *column, const void *a, const void *b);

const void *row_at(const struct row_type *type, const struct array *rows, size_t index);
const struct array *row_children(const struct row_type *type, const void *row);

/* Whether two of its values can be subtracted as integers. */
static inline bool column_is_amount(const struct column *column)
{
	return column->type == COLUMN_BYTES || column->type == COLUMN_TALLY;
}
