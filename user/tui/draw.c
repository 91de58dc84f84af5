// SPDX-License-Identifier: MIT
/* Divides the screen, and draws the lines around the rows: the tabs and the foot. */
#include "tui/draw.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "tui/screen_text.h"

/* On a low screen the parts give way in this order: the row's detail, header, foot and tabs. */
#define LINES_FOR_DETAIL 14
#define LINES_BESIDE_HEADER 7
#define LINES_FOR_FOOT 4
#define LINES_FOR_TABS 3

struct size_text draw_clock(int64_t time_ns, bool date)
{
	const time_t seconds = time_ns / NS_PER_S;
	struct size_text out;
	struct tm local;

	if (!localtime_r(&seconds, &local) ||
	    !strftime(out.text, sizeof(out.text), date ? "%F %T" : "%T", &local))
		return (struct size_text){ "?" };
	return out;
}

/* Writes at the right end of the pen's room, if it fits, and takes that room away. */
PRINTF_LIKE(3) static void put_right(struct screen_line *at, attr_t look, const char *format, ...)
{
	struct screen_line right = *at;
	char text[96];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	right.x = at->end - screen_width(at->style, text);
	if (right.x < at->x)
		return;
	at->end = right.x - 2;
	screen_text(&right, look, text);
}

static void draw_times(struct screen_line *at, const struct frame *frame)
{
	const int64_t now_ns = frame_time_ns(frame);

	if (frame->count) {
		put_right(at, A_BOLD, "%s", draw_clock(now_ns, true).text);
		put_right(at, A_NORMAL, "%zu of %zu", frame->number, frame->count);
		return;
	}
	if (frame->census)
		put_right(at, A_NORMAL, "census %" PRId64 " s old",
			  MAX(now_ns - frame->census->time_ns, 0) / NS_PER_S);
	if (now_ns)
		put_right(at, A_NORMAL, "%s", draw_clock(now_ns, false).text);
}

static void draw_tabs(struct screen_line at, const struct browser *browser)
{
	const bool narrow = at.end < STYLE_DEFAULT_WIDTH;

	if (browser->paused)
		put_right(&at, A_REVERSE | screen_colour(at.style, COLOUR_WARNING), "PAUSED");
	if (browser->current == TAB_WHY) {
		struct screen_line title = at;

		at.x = MIN(at.end, 16);
		draw_times(&at, &browser->frame);
		title.end = at.end;
		screen_text(&title, A_REVERSE | A_BOLD, " Why ");
		title.x++;
		screen_name(&title, A_BOLD, browser->row_query.title);
		return;
	}
	for (enum tab_id tab = 0; tab < TAB_WHY; tab++) {
		const bool current = tab == browser->current;

		if (current || !narrow)
			screen_format(&at, current ? A_REVERSE | A_BOLD : A_NORMAL, " %d %s ",
				      tab + 1, browser->panes[tab].tab->title);
	}
	at.x++;
	draw_times(&at, &browser->frame);
}

static void draw_detail(struct screen_line at, const struct pane *pane)
{
	const struct entry *entry = pane_entry(pane);

	if (!entry)
		return;
	put_right(&at, A_NORMAL, "%zu/%zu", pane->cursor + 1, pane->listing.shown.count);
	screen_name(&at, screen_colour(at.style, COLOUR_CYAN), entry->detail);
}

static void draw_hint(struct screen_line *at, const char *key, const char *meaning)
{
	if (at->x + (int)(strlen(key) + 1 + strlen(meaning)) > at->end)
		return;
	screen_text(at, A_BOLD, key);
	screen_format(at, A_NORMAL, " %s", meaning);
	at->x += 2;
}

static void draw_hints(struct screen_line at, const struct browser *browser)
{
	const struct pane *pane = &browser->panes[browser->current];
	const struct snapshot *census = browser->frame.census;
	char words[80];

	draw_hint(&at, "q", "quit");
	if (browser->overlay) {
		draw_hint(&at, "Esc", "back");
		draw_hint(&at, "Up Down", "scroll");
		return;
	}
	draw_hint(&at, "?", "keys");
	if (census && census->findings.count)
		put_right(&at, screen_colour(at.style, COLOUR_WARNING), "n %zu finding%s",
			  census->findings.count, census->findings.count == 1 ? "" : "s");
	if (browser->current == TAB_WHY)
		draw_hint(&at, "Esc", "back");
	else
		draw_hint(&at, "Enter", "why");
	(void)snprintf(words, sizeof(words), "by %s%s", pane->arrangement.sort,
		       pane->arrangement.reversed ? ", reversed" : "");
	draw_hint(&at, "< >", words);
	if (!*pane->search)
		draw_hint(&at, "/", "search");
	if (browser->frame.count)
		draw_hint(&at, "[ ]", "step");
	else
		draw_hint(&at, "p", browser->paused ? "go on" : "pause");
	if (!census || !census->findings.count)
		draw_hint(&at, "n", "notes");
}

static void draw_foot(struct screen_line at, const struct browser *browser)
{
	const char *search = browser->panes[browser->current].search;
	const attr_t look = screen_colour(at.style, COLOUR_WARNING);

	if (browser->typing) {
		screen_format(&at, look, "/%s", search);
		screen_text(&at, A_REVERSE, " ");
	} else if (*browser->message) {
		screen_text(&at, look, browser->message);
	} else {
		if (*search && !browser->overlay)
			screen_format(&at, look, "/%s  ", search);
		draw_hints(at, browser);
	}
}

int draw_screen(struct browser *browser)
{
	const struct style *style = &browser->style;
	int top, bottom = LINES;

	erase();
	top = browser->overlay ? 0 : draw_header(browser, MAX(LINES - LINES_BESIDE_HEADER, 0));
	if (top < 0)
		return top;
	if (LINES >= LINES_FOR_TABS)
		draw_tabs(screen_at(style, top++), browser);
	if (LINES >= LINES_FOR_FOOT)
		draw_foot(screen_at(style, --bottom), browser);
	if (browser->overlay)
		return draw_overlay(browser, top, bottom - top);
	if (LINES >= LINES_FOR_DETAIL)
		draw_detail(screen_at(style, --bottom), &browser->panes[browser->current]);
	draw_table(browser, top, bottom - top);
	return 0;
}
