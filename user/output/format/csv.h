/* SPDX-License-Identifier: MIT */
/*
 * Rows of any type as one rectangular RFC 4180 table. Unknown is empty, and no text starts a
 * spreadsheet formula. Write errors stay in the stream.
 */
#pragma once

#include <stdio.h>

#include "model/selection.h"

void csv_write_rows(FILE *out, const struct selection *selection, bool traced);

/* A record for each child of each row, after the key columns of its parent. */
void csv_write_children(FILE *out, const struct selection *parents, bool traced);

/* A record for each row, after the columns of `key`. A stream wants its headings only once. */
void csv_write_keyed(FILE *out, const struct row_type *key_type, const void *key,
		     const struct selection *selection, bool headings, bool requested);
