// SPDX-License-Identifier: MIT
/* The balance sheet: a bar of all memory, and each total with its lines. */
#include <string.h>

#include "output/format/paragraph.h"
#include "output/format/sheet_bar.h"
#include "output/report/text_sections.h"

#define LABEL_WIDTH 14
#define SHARE_WIDTH 5

static void write_marks(FILE *out, const struct style *style, enum total total, size_t count)
{
	if (!count)
		return;
	(void)fputs(style_colour(style, sheet_bar_colour(total)), out);
	while (count--)
		(void)fputs(sheet_bar_mark(style, total), out);
	(void)fputs(style_colour(style, COLOUR_NONE), out);
}

static void write_bar(FILE *out, const struct style *style, const struct sheet *sheet, size_t width)
{
	size_t cells[TOTAL_COUNT];

	sheet_bar_divide(sheet, width, cells);
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		write_marks(out, style, total, cells[total]);
}

/* Follows a mark and a space. Returns the column that it reached. */
static size_t write_figure(FILE *out, const struct style *style, const struct sheet *sheet,
			   const char *label, int64_t bytes)
{
	const int size_width = style->exact_bytes ? (int)strlen(style_count(sheet->physical).text) :
						    (int)strlen("1023 MiB");
	char figure[80];

	(void)snprintf(figure, sizeof(figure), "%-*s %*s %*s", LABEL_WIDTH, label, size_width,
		       style_size(style, bytes).text, SHARE_WIDTH,
		       style_share(bytes, sheet->physical).text);
	(void)fprintf(out, " %s%s%s", style_colour(style, COLOUR_BOLD), figure,
		      style_colour(style, COLOUR_NONE));
	return 2 + strlen(figure);
}

static int compare_lines(const void *a, const void *b, void *context)
{
	const enum line line_a = *(const enum line *)a, line_b = *(const enum line *)b;
	const int64_t *bytes = context;

	if (bytes[line_a] != bytes[line_b])
		return COMPARE(bytes[line_b], bytes[line_a]);
	return COMPARE(line_a, line_b);
}

static void write_total(FILE *out, const struct style *style, const struct snapshot *snapshot,
			enum total total)
{
	const struct sheet *sheet = &snapshot->sheet;
	struct paragraph text = { .out = out, .style = style };
	enum line lines[LINE_COUNT];
	size_t count = 0;

	for (enum line line = 0; line < LINE_COUNT; line++)
		if (line_infos[line].total == total && sheet->lines[line] > 0)
			lines[count++] = line;
	qsort_r(lines, count, sizeof(*lines), compare_lines, (void *)sheet->lines);

	write_marks(out, style, total, 1);
	text.column =
		write_figure(out, style, sheet, total_names[total], sheet_total(sheet, total));
	if (count) {
		(void)fputc(' ', out);
		text.indent = ++text.column + 1;
	}
	for (size_t i = 0; i < count; i++)
		paragraph_phrase(&text, "%s %s%s%s", strchr(line_infos[lines[i]].name, '.') + 1,
				 snapshot_line_is_rough(snapshot, lines[i]) ? "~" : "",
				 style_short_size(style, sheet->lines[lines[i]]).text,
				 i + 1 < count ? "," : "");
	paragraph_end(&text);
}

void text_write_sheet(FILE *out, const struct style *style, const struct snapshot *snapshot)
{
	const struct sheet *sheet = &snapshot->sheet;
	size_t column;

	(void)fputc(' ', out);
	column = write_figure(out, style, sheet, "physical", sheet->physical) + 2;
	(void)fputs("  ", out);
	write_bar(out, style, sheet,
		  style->width > column ? MIN(style->width, STYLE_MAX_WIDTH) - column : 0);
	(void)fputc('\n', out);

	for (enum total total = 0; total < TOTAL_COUNT; total++)
		write_total(out, style, snapshot, total);

	(void)fputc(' ', out);
	write_figure(out, style, sheet, "over-accounted", sheet->over_accounted);
	(void)fputs(sheet->over_accounted ? "  claimed beyond the pages there are\n" : "\n", out);
}
