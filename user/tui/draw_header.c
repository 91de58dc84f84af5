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
	const attr_t look = screen_colour(&browser->style, colours[verdict_judge(census).level]);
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
		struct screen_line at = screen_at(&browser->style, y);
		const int headline = y ? 0 : (int)strcspn(line, ".") + 1;

		screen_format(&at, look, "%.*s", headline, line);
		screen_text(&at, A_NORMAL, line + strnlen(line, headline));
	}
	return y;
}

static void draw_mark(struct screen_line *at, enum total total)
{
	screen_text(at, screen_colour(at->style, sheet_bar_colour(total)),
		    sheet_bar_mark(at->style, total));
}

static void draw_bar(struct screen_line at, const struct sheet *sheet)
{
	size_t cells[TOTAL_COUNT];

	screen_format(&at, A_BOLD, "%s ", style_size(at.style, sheet->physical).text);
	sheet_bar_divide(sheet, MAX(at.end - at.x, 0), cells);
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		while (cells[total]--)
			draw_mark(&at, total);
}

static void draw_legend(struct screen_line at, const struct sheet *sheet)
{
	const bool shares = at.end >= CELLS_FOR_SHARES;
	struct style style = *at.style;

	style.exact_bytes &= at.end >= CELLS_FOR_EXACT_LEGEND;
	at.style = &style;

	for (enum total total = 0; total < TOTAL_COUNT; total++) {
		const int64_t bytes = sheet_total(sheet, total);
		char text[96];

		(void)snprintf(text, sizeof(text), " %s %s%s%s", total_names[total],
			       style_short_size(at.style, bytes).text, shares ? " " : "",
			       shares ? style_share(bytes, sheet->physical).text : "");
		if (at.x + 1 + (int)strlen(text) > at.end)
			return;
		draw_mark(&at, total);
		screen_text(&at, A_NORMAL, text);
		at.x += shares ? 2 : 1;
	}
	if (sheet->over_accounted) {
		char text[64];

		(void)snprintf(text, sizeof(text), "over-accounted %s",
			       style_short_size(at.style, sheet->over_accounted).text);
		screen_whole(&at, A_NORMAL, text);
	}
}

static void draw_oom_kill(struct screen_line at, const struct browser *browser)
{
	const attr_t look = screen_colour(at.style, COLOUR_ALARM);

	if (browser->oom_kill_count > 1)
		screen_format(&at, look, "%zu OOM kills, the last", browser->oom_kill_count);
	else
		screen_text(&at, look, "OOM kill");
	screen_format(&at, look, " at %s: ", draw_clock(browser->oom_kills->time_ns, false).text);
	screen_name(&at, A_NORMAL, browser->oom_kills->text);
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
			draw_bar(screen_at(style, y++), &census->sheet);
		if (y < room)
			draw_legend(screen_at(style, y++), &census->sheet);
	} else if (room) {
		struct screen_line at = screen_at(style, 0);

		screen_text(&at, A_NORMAL, "Taking the first census...");
		y = MIN(room, 2 + BAR_LINES); /* what it usually takes, so that the rows stay put */
	}
	if (oom_lines)
		draw_oom_kill(screen_at(style, y++), browser);
	return y;
}
