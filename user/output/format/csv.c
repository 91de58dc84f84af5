// SPDX-License-Identifier: MIT
/* Records and quoting of CSV. */
#include "output/format/csv.h"

#include <inttypes.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "model/holding.h"

struct csv {
	FILE *out;
	bool traced;
	bool requested; /* the columns that are COLUMN_ON_REQUEST are written */
	bool after_field;
};

static void write_text(FILE *out, const char *raw)
{
	char safe[TEXT_ESCAPED_BYTES(NAME_MAX_BYTES)];
	const char *text = text_printable(raw, safe, sizeof(safe));
	const char first = text[strspn(text, " ")];
	/* Spreadsheets in many locales split at semicolons, which would start a new cell. */
	const bool quoted = !*text || strpbrk(text, "\",;");

	if (quoted)
		(void)fputc('"', out);
	if (first && strchr("=+-@", first))
		(void)fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			(void)fputc('"', out);
		(void)fputc(*text, out);
	}
	if (quoted)
		(void)fputc('"', out);
}

static void write_pids(FILE *out, const struct references *references)
{
	ARRAY_FOR_EACH(reference, &references->list)
		(void)fprintf(out, "%s%" PRId64, reference == references->list.items ? "" : " ",
			      reference->pid);
}

static void write_field(FILE *out, const struct column *column, const void *row)
{
	struct column_text storage;
	const char *value = column_format(column, row, &storage);

	if (column->type == COLUMN_PIDS)
		write_pids(out, &COLUMN_FIELD(struct references, column, row));
	else if (value && column->type == COLUMN_TEXT)
		write_text(out, value);
	else if (value)
		(void)fputs(value, out);
}

static void write_edition(struct csv *csv, const struct row_type *type, unsigned int traits,
			  const void *row, unsigned int edition)
{
	ARRAY_FOR_EACH(column, &type->columns) {
		if (column->edition != edition || !column_exists(column, csv->traced) ||
		    (column->traits & COLUMN_ON_REQUEST && !csv->requested) ||
		    (column->traits & traits) != traits)
			continue;
		if (csv->after_field)
			(void)fputc(',', csv->out);
		csv->after_field = true;
		if (row)
			write_field(csv->out, column, row);
		else
			(void)fputs(column_path(column).text, csv->out);
	}
}

/* Writes the columns that have all of `traits`: their values, or for a NULL row their names. */
static void write_fields(struct csv *csv, const struct row_type *type, unsigned int traits,
			 const void *row)
{
	for (unsigned int edition = 0; edition <= COLUMN_EDITION_NEWEST; edition++)
		write_edition(csv, type, traits, row, edition);
}

static void finish_record(struct csv *csv, const struct row_type *type, const void *row)
{
	write_fields(csv, type, 0, row);
	(void)fputs("\r\n", csv->out);
	csv->after_field = false;
}

void csv_write_rows(FILE *out, const struct selection *selection, bool traced)
{
	struct csv csv = { out, traced, selection_has_requested(selection), false };

	finish_record(&csv, selection->type, NULL);
	ARRAY_FOR_EACH(row, &selection->rows)
		finish_record(&csv, selection->type, *row);
}

void csv_write_children(FILE *out, const struct selection *parents, bool traced)
{
	const struct row_type *type = parents->type;
	struct csv csv = { .out = out, .traced = traced };

	write_fields(&csv, type, COLUMN_KEY, NULL);
	finish_record(&csv, type->child, NULL);
	ARRAY_FOR_EACH(parent, &parents->rows) {
		const struct array *children = row_children(type, *parent);

		for (size_t i = 0; i < children->count; i++) {
			write_fields(&csv, type, COLUMN_KEY, *parent);
			finish_record(&csv, type->child, row_at(type->child, children, i));
		}
	}
}

void csv_write_keyed(FILE *out, const struct row_type *key_type, const void *key,
		     const struct selection *selection, bool headings, bool requested)
{
	struct csv csv = { .out = out, .requested = requested };

	if (headings) {
		write_fields(&csv, key_type, 0, NULL);
		finish_record(&csv, selection->type, NULL);
	}
	ARRAY_FOR_EACH(row, &selection->rows) {
		write_fields(&csv, key_type, 0, key);
		finish_record(&csv, selection->type, *row);
	}
}
