/* SPDX-License-Identifier: MIT */
/* Rows of any type as a table, which the script sorts, filters and pages. */
#pragma once

#include <stdio.h>

#include "model/line.h"
#include "model/selection.h"
#include "output/format/text_table.h"

/* A browser takes seconds to read more. The table says when rows were left out. */
#define HTML_MAX_ROWS 10000

struct html_table {
	const struct selection *selection;
	const char *heading;
	const char *hint;
	const char
		*columns; /* "pid comm", the most telling first; without those that no row knows */
	const char *bar;  /* a column of sizes that is also drawn */
	const char *changes; /* the columns that are differences, and get a sign */
	/* A column of text that is put together from the row, and follows the first `after`. */
	struct {
		const char *heading;
		const char *(*describe)(struct names *names, const void *row, const void *context);
		size_t after;
	} label;
	/* Fills a cell beside the bar of each row, under the heading `drawing`. */
	void (*draw)(FILE *out, const void *row, const void *context);
	const char *drawing;
	const void *context;
};

/* A section for each that has rows, named after their type. The column `sort` is shown too. */
void html_write_tables(FILE *out, const struct html_table *tables, size_t count, const char *sort);

/* "2.1 GiB" or "?". A change has its sign. */
struct size_text html_size(int64_t bytes);
struct size_text html_change(int64_t bytes);

/* Every total but free. */
int64_t html_bytes_in_use(const struct sheet *sheet);

/* A bar of `part` in `whole`. If `centred`, it starts in the middle and can go either way. */
void html_write_bar(FILE *out, int64_t part, int64_t whole, bool centred);
