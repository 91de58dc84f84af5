// SPDX-License-Identifier: MIT
/* The top of the screen: the verdict, the balance sheet as a bar, and the latest OOM kill. */
#include <string.h>

#include "base/cleanup.h"
#include "analysis/verdict.h"
#include "output/format/sheet_bar.h"
#include "output/report/text_sections.h"
#include "tui/draw.h"
#include "tui/screen_text.h"

#define BAR_LINES 2
#define CELLS_FOR_SHARES 110
#define CELLS_FOR_EXACT_LEGEND 150

static int draw_verdict(const struct browser *browser, int room)
{
	static const enum colour colours[] = {
		[VERDICT_UNKNOWN] = COLOUR_WARNING,
		[VERDICT_FINE] = COLOUR_GOOD,
		[VERDICT_TIGHT] = COLOUR_WARNING,
		[VERDICT_SHORT] = COLOUR_ALARM,
	};
	const struct snapshot *census = browser->frame.census;
	const attr_t look = pen_colour(&browser->style, colours[verdict_judge(census).level]);
	struct style plain = browser->style;
	AUTO(memory_free) char *text = NULL;
	size_t bytes;
	FILE *out = open_memstream(&text, &bytes);
	int y = 0;

	if (!out)
		return -ENOMEM;
	plain.colour = false;
	plain.width = COLS;
	text_write_verdict(out, &plain, census);
	if (fclose(out))
		return -ENOMEM;
	for (char *rest = text, *line; y < room && (line = strsep(&rest, "\n")) && *line; y++) {
		struct pen pen = pen_at(&browser->style, y);
		const int headline = y ? 0 : (int)strcspn(line, ".") + 1;

		pen_format(&pen, look, "%.*s", headline, line);
		pen_text(&pen, A_NORMAL, line + strnlen(line, headline));
	}
	return y;
}

static void draw_mark(struct pen *pen, enum total total)
{
	pen_text(pen, pen_colour(pen->style, sheet_bar_colour(total)),
		 sheet_bar_mark(pen->style, total));
}

static void draw_bar(struct pen pen, const struct sheet *sheet)
{
	size_t cells[TOTAL_COUNT];

	pen_format(&pen, A_BOLD, "%s ", style_size(pen.style, sheet->physical).text);
	sheet_bar_divide(sheet, MAX(pen.end - pen.x, 0), cells);
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		while (cells[total]--)
			draw_mark(&pen, total);
}

static void draw_legend(struct pen pen, const struct sheet *sheet)
{
	const bool shares = pen.end >= CELLS_FOR_SHARES;
	struct style style = *pen.style;

	style.exact_bytes &= pen.end >= CELLS_FOR_EXACT_LEGEND;
	pen.style = &style;

	for (enum total total = 0; total < TOTAL_COUNT; total++) {
		const int64_t bytes = sheet_total(sheet, total);
		char text[96];

		(void)snprintf(text, sizeof(text), " %s %s%s%s", total_names[total],
			       style_short_size(pen.style, bytes).text, shares ? " " : "",
			       shares ? style_share(bytes, sheet->physical).text : "");
		if (pen.x + 1 + (int)strlen(text) > pen.end)
			return;
		draw_mark(&pen, total);
		pen_text(&pen, A_NORMAL, text);
		pen.x += shares ? 2 : 1;
	}
	if (sheet->over_accounted) {
		char text[64];

		(void)snprintf(text, sizeof(text), "over-accounted %s",
			       style_short_size(pen.style, sheet->over_accounted).text);
		pen_whole(&pen, A_NORMAL, text);
	}
}

static void draw_oom_kill(struct pen pen, const struct browser *browser)
{
	const attr_t look = pen_colour(pen.style, COLOUR_ALARM);

	if (browser->oom_kill_count > 1)
		pen_format(&pen, look, "%zu OOM kills, the last", browser->oom_kill_count);
	else
		pen_text(&pen, look, "OOM kill");
	pen_format(&pen, look, " at %s: ", draw_clock(browser->oom_kills->time_ns, false).text);
	pen_name(&pen, A_NORMAL, browser->oom_kills->text);
}

int draw_header(const struct browser *browser, int room)
{
	const struct snapshot *census = browser->frame.census;
	const struct style *style = &browser->style;
	const int oom_lines = browser->oom_kill_count && room > 1;
	int y = 0;

	room -= oom_lines;
	if (census) {
		y = draw_verdict(browser, MAX(room - BAR_LINES, MIN(room, 1)));
		if (y < 0)
			return y;
		if (y < room)
			draw_bar(pen_at(style, y++), &census->sheet);
		if (y < room)
			draw_legend(pen_at(style, y++), &census->sheet);
	} else if (room) {
		struct pen pen = pen_at(style, 0);

		pen_text(&pen, A_NORMAL, "Taking the first census...");
		y = MIN(room, 2 + BAR_LINES); /* what it usually takes, so that the rows stay put */
	}
	if (oom_lines)
		draw_oom_kill(pen_at(style, y++), browser);
	return y;
}
