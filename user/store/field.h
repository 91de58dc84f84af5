/* SPDX-License-Identifier: MIT */
/* Fills the rows of a snapshot that is being loaded. */
#pragma once

#include "model/column.h"
#include "model/line.h"

/* No size or count is larger, so that a hundred times one, or the sum of many, cannot overflow. */
#define FIELD_MAX (INT64_C(1) << 56)

/* The rows of one snapshot, with its mappings and references. */
#define ROWS_MAX 20000000

#define FIELD(c_type, column, row) (*(__typeof__(c_type) *)((char *)(row) + (column)->offset))

/* Makes every column of a zeroed row unknown. A flag stays false. */
void fields_clear(const struct row_type *type, void *row);

/* Appends a row whose columns are unknown. Returns NULL without memory. */
void *fields_push(const struct row_type *type, struct array *rows);

/* The two terms of a sheet that are no lines. */
#define TERM_PHYSICAL "physical"
#define TERM_OVER_ACCOUNTED "over_accounted"

/*
 * Adds to a line or one of those terms. A line of a later version counts as unaccounted, so that
 * the sheet still adds up. Returns false if the size is negative or beyond all measure.
 */
bool field_add_to_sheet(struct sheet *sheet, const char *name, int64_t bytes);
