/* SPDX-License-Identifier: MIT */
/* The column table of every type of row. */
#pragma once

#include "model/column.h"

/* A total or a line of the balance sheet, as a row. */
struct sheet_row {
	const char *name;
	const char *total; /* that a line belongs to */
	int64_t bytes;
	const char *meaning;
};

extern const struct row_type process_rows;
extern const struct row_type mapping_rows;
extern const struct row_type group_rows;
extern const struct row_type holding_rows;
extern const struct row_type reference_rows;
extern const struct row_type cgroup_rows;
extern const struct row_type file_rows;
extern const struct row_type node_rows;
extern const struct row_type finding_rows;
extern const struct row_type check_rows;
extern const struct row_type total_rows;
extern const struct row_type line_rows;

/* A snapshot has one row of each. */
extern const struct row_type origin_row;  /* the snapshot itself */
extern const struct row_type capture_row; /* the same: why it was taken, and what was kept */
extern const struct row_type system_row;
extern const struct row_type trace_row;
