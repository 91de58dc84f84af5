// SPDX-License-Identifier: MIT
/* Keeps the largest holdings and files, and sums up the others. */
#include "model/trim.h"

#include <string.h>

#include "base/cleanup.h"
#include "model/row_types.h"
#include "model/selection.h"

bool trim_is_rest(const char *kind)
{
	return strcmp(kind, TRIM_REST_KIND) == 0;
}

static int rank(struct selection *ranked, const struct row_type *type, const struct array *rows)
{
	int err = selection_fill(ranked, type, rows, &(struct filter){ 0 });

	selection_rank(ranked, NULL, 0);
	return err;
}

static int copy_row(struct array *rows, const struct row_type *type, const void *row)
{
	char *copy = array_push(rows, type->row_bytes);
	struct references *references;

	if (!copy)
		return -ENOMEM;
	memcpy(copy, row, type->row_bytes);
	references = (struct references *)(copy + type->child_offset);
	*references = (struct references){ 0 };
	return references_add_all(references, (const struct references *)row_children(type, row));
}

static int add_to_rest(struct snapshot *rests, const struct holding *holding)
{
	struct holding *rest = NULL;

	ARRAY_FOR_EACH(row, &rests->holdings)
		if (trim_is_rest(row->kind) && strcmp(row->line, holding->line) == 0)
			rest = row;
	if (!rest) {
		rest = ARRAY_PUSH(&rests->holdings);
		if (!rest)
			return -ENOMEM;
		*rest = (struct holding){
			.id = names_format(&rests->names, TRIM_REST_KIND ":%s", holding->line),
			.kind = TRIM_REST_KIND,
			.line = holding->line,
			.name = "smaller holdings, not stored one by one",
			.cgroup_id = UNKNOWN,
		};
	}
	rest->bytes += holding->bytes;
	rest->estimated |= holding->estimated;
	return 0;
}

static int trim_holdings(const struct snapshot *whole, struct snapshot *kept)
{
	AUTO(selection_free) struct selection ranked = { 0 };
	int err = rank(&ranked, &holding_rows, &whole->holdings.any);

	/* The small ones first, so that the search for a line's row stays short. */
	for (size_t i = TRIM_ROWS; i < ranked.rows.count && !err; i++)
		err = add_to_rest(kept, ranked.rows.items[i]);
	for (size_t i = 0; i < MIN(ranked.rows.count, TRIM_ROWS) && !err; i++)
		err = copy_row(&kept->holdings.any, &holding_rows, ranked.rows.items[i]);
	return err;
}

static int trim_files(const struct snapshot *whole, struct snapshot *kept)
{
	AUTO(selection_free) struct selection ranked = { 0 };
	struct cached_file rest = {
		.path = "smaller files, not stored one by one",
		.kind = TRIM_REST_KIND,
		.inode = UNKNOWN,
		.size = UNKNOWN,
	};
	int err = rank(&ranked, &file_rows, &whole->files.any);

	for (size_t i = 0; i < ranked.rows.count && !err; i++) {
		const struct cached_file *file = ranked.rows.items[i];

		if (i < TRIM_ROWS) {
			err = copy_row(&kept->files.any, &file_rows, file);
			continue;
		}
		rest.cached = value_add(rest.cached, file->cached);
		rest.mapped = value_add(rest.mapped, file->mapped);
		rest.dirty = value_add(rest.dirty, file->dirty);
		rest.estimated |= file->estimated;
	}
	if (!err && ranked.rows.count > TRIM_ROWS)
		err = copy_row(&kept->files.any, &file_rows, &rest);
	return err;
}

int snapshot_trim(const struct snapshot *whole, struct trim *trim)
{
	struct snapshot *shown = &trim->snapshot;

	trim->rows = snapshot_new();
	if (!trim->rows)
		return -ENOMEM;
	*shown = *whole;
	shown->verbose = false;
	if (whole->trimmed ||
	    (whole->holdings.count <= TRIM_ROWS && whole->files.count <= TRIM_ROWS))
		return 0;
	if (trim_holdings(whole, trim->rows) || trim_files(whole, trim->rows) ||
	    trim->rows->names.exhausted)
		return -ENOMEM;
	shown->holdings = trim->rows->holdings;
	shown->files = trim->rows->files;
	shown->trimmed = true;
	return 0;
}

void trim_release(struct trim *trim)
{
	snapshot_free(&trim->rows);
}
