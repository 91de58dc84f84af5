// SPDX-License-Identifier: MIT
/* Cached files as text and as JSON. */
#include "output/file_list.h"

#include "output/report/report.h"
#include "output/report/text_sections.h"
#include "output/format/text_table.h"

static const char *describe_file(struct names *names, const void *row, const void *context)
{
	const struct cached_file *file = row;

	(void)context;
	return names_format(names, "%s%s", file->path ? file->path : "?",
			    text_deleted_mark(file->kind, file->deleted));
}

int files_write_text(FILE *out, const struct style *style, const struct view *view, size_t limit)
{
	const struct selection *files = &view->tables[TABLE_FILES];
	struct text_layout layout = { .type = &file_rows, .last = { "path", describe_file, NULL } };
	const size_t shown = MIN(files->rows.count, limit);
	int err;

	text_layout_add(&layout, "cached mapped dirty");
	text_layout_add_sorted(&layout, view->query.sort);
	text_layout_add(&layout, "cgroup");
	err = text_table_write(out, style, &layout, files, shown);
	if (err)
		return err;
	if (!shown)
		(void)fputs("No cached file is listed.\n", out);
	else if (shown < files->matched)
		(void)fputs(TEXT_MORE_ROWS, out);
	text_write_blind_spots(out, style, view->snapshot, limit == SIZE_MAX);
	return 0;
}

int files_write_json(FILE *out, const struct view *view)
{
	struct json_writer writer = { .out = out, .indented_levels = 2 };

	report_json_begin(&writer, view->snapshot);
	json_write_selection(&writer, &view->tables[TABLE_FILES]);
	report_json_blind_spots(&writer, view->snapshot);
	return json_end_document(&writer);
}
