// SPDX-License-Identifier: MIT
/* Keeps the largest holdings and files, and sums up the others. */
#include "model/trim.h"

#include <string.h>

#include "base/cleanup.h"
#include "model/row_types.h"
#include "model/selection.h"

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
		if (kind_is(row->kind, KIND_REST) && strcmp(row->line, holding->line) == 0)
			rest = row;
	if (!rest) {
		rest = ARRAY_PUSH(&rests->holdings);
		if (!rest)
			return -ENOMEM;
		*rest = (struct holding){
			.id = names_format(&rests->names, "%s:%s", kind_name(KIND_REST),
					   holding->line),
			.kind = kind_name(KIND_REST),
			.line = holding->line,
			.name = "smaller holdings, not stored one by one",
			.cgroup_id = UNKNOWN,
			.count = UNKNOWN,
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

/* The lines in which the pages of files lie. */
static const struct file_lines {
	enum holding_kind kind; /* KIND_UNKNOWN: all others */
	enum line unmapped;
	enum line mapped; /* LINE_COUNT: none */
} file_lines[] = {
	{ KIND_FILE, LINE_CACHE_FILE, LINE_PROCESS_FILE },
	{ KIND_METADATA, LINE_CACHE_BUFFERS, LINE_COUNT },
	{ KIND_UNKNOWN, LINE_CACHE_SHMEM, LINE_PROCESS_SHMEM },
};

static const struct file_lines *lines_of(const struct cached_file *file)
{
	const struct file_lines *lines = file_lines;

	while (lines->kind && !kind_is(file->kind, lines->kind))
		lines++;
	return lines;
}

/* From the sheet, since naming every small file only to add it up would double a census's cost. */
static int add_rest_of_files(struct snapshot *kept, const struct sheet *sheet,
			     const struct file_lines *lines)
{
	int64_t mapped = lines->mapped == LINE_COUNT ? 0 : MAX(sheet->lines[lines->mapped], 0);
	int64_t unmapped = MAX(sheet->lines[lines->unmapped], 0);
	struct cached_file rest = {
		.path = names_format(&kept->names, "smaller files in %s, not stored one by one",
				     line_infos[lines->unmapped].name),
		.kind = kind_name(KIND_REST),
		.inode = UNKNOWN,
		.size = UNKNOWN,
		.dirty = UNKNOWN,
		.estimated = true,
	};

	ARRAY_FOR_EACH(file, &kept->files) {
		if (kind_is(file->kind, KIND_REST) || lines_of(file) != lines)
			continue;
		mapped -= MAX(file->mapped, 0);
		unmapped -= MAX(file->cached, 0) - MAX(file->mapped, 0);
	}
	rest.mapped = MAX(mapped, 0);
	rest.cached = rest.mapped + MAX(unmapped, 0);
	return rest.cached ? copy_row(&kept->files.any, &file_rows, &rest) : 0;
}

static int trim_files(const struct snapshot *whole, struct snapshot *kept)
{
	AUTO(selection_free) struct selection ranked = { 0 };
	int err = rank(&ranked, &file_rows, &whole->files.any);

	for (size_t i = 0; i < MIN(ranked.rows.count, TRIM_ROWS) && !err; i++) {
		const struct cached_file *file = ranked.rows.items[i];

		/* The sums below take in the one that a census short of memory has made. */
		if (ranked.rows.count < TRIM_ROWS || !kind_is(file->kind, KIND_REST))
			err = copy_row(&kept->files.any, &file_rows, file);
	}
	for (size_t i = 0; i < ARRAY_SIZE(file_lines) && ranked.rows.count >= TRIM_ROWS && !err;
	     i++)
		err = add_rest_of_files(kept, &whole->sheet, &file_lines[i]);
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
	    (whole->holdings.count <= TRIM_ROWS && whole->files.count < TRIM_ROWS))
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
