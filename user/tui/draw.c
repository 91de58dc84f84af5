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
PRINTF_LIKE(3) static void put_right(struct pen *pen, attr_t look, const char *format, ...)
{
	struct pen right = *pen;
	char text[96];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	right.x = pen->end - pen_width(pen->style, text);
	if (right.x < pen->x)
		return;
	pen->end = right.x - 2;
	pen_text(&right, look, text);
}

static void draw_times(struct pen *pen, const struct frame *frame)
{
	const int64_t now_ns = frame_time_ns(frame);

	if (frame->count) {
		put_right(pen, A_BOLD, "%s", draw_clock(now_ns, true).text);
		put_right(pen, A_NORMAL, "%zu of %zu", frame->number, frame->count);
		return;
	}
	if (frame->census)
		put_right(pen, A_NORMAL, "census %" PRId64 " s old",
			  MAX(now_ns - frame->census->time_ns, 0) / NS_PER_S);
	if (now_ns)
		put_right(pen, A_NORMAL, "%s", draw_clock(now_ns, false).text);
}

static void draw_tabs(struct pen pen, const struct browser *browser)
{
	const bool narrow = pen.end < STYLE_DEFAULT_WIDTH;

	if (browser->paused)
		put_right(&pen, A_REVERSE | pen_colour(pen.style, COLOUR_WARNING), "PAUSED");
	if (browser->current == TOPIC_WHY) {
		struct pen title = pen;

		pen.x = MIN(pen.end, 16);
		draw_times(&pen, &browser->frame);
		title.end = pen.end;
		pen_text(&title, A_REVERSE | A_BOLD, " Why ");
		title.x++;
		pen_name(&title, A_BOLD, browser->inquiry.title);
		return;
	}
	for (enum topic_id topic = 0; topic < TOPIC_WHY; topic++) {
		const bool current = topic == browser->current;

		if (current || !narrow)
			pen_format(&pen, current ? A_REVERSE | A_BOLD : A_NORMAL, " %d %s ",
				   topic + 1, browser->pages[topic].topic->title);
	}
	pen.x++;
	draw_times(&pen, &browser->frame);
}

static void draw_detail(struct pen pen, const struct page *page)
{
	const struct entry *entry = page_entry(page);

	if (!entry)
		return;
	put_right(&pen, A_NORMAL, "%zu/%zu", page->cursor + 1, page->listing.shown.count);
	pen_name(&pen, pen_colour(pen.style, COLOUR_CYAN), entry->detail);
}

static void draw_hint(struct pen *pen, const char *key, const char *meaning)
{
	if (pen->x + (int)(strlen(key) + 1 + strlen(meaning)) > pen->end)
		return;
	pen_text(pen, A_BOLD, key);
	pen_format(pen, A_NORMAL, " %s", meaning);
	pen->x += 2;
}

static void draw_hints(struct pen pen, const struct browser *browser)
{
	const struct page *page = &browser->pages[browser->current];
	const struct snapshot *census = browser->frame.census;
	char words[80];

	draw_hint(&pen, "q", "quit");
	if (browser->overlay) {
		draw_hint(&pen, "Esc", "back");
		draw_hint(&pen, "Up Down", "scroll");
		return;
	}
	draw_hint(&pen, "?", "keys");
	if (census && census->findings.count)
		put_right(&pen, pen_colour(pen.style, COLOUR_WARNING), "n %zu finding%s",
			  census->findings.count, census->findings.count == 1 ? "" : "s");
	if (browser->current == TOPIC_WHY)
		draw_hint(&pen, "Esc", "back");
	else
		draw_hint(&pen, "Enter", "why");
	(void)snprintf(words, sizeof(words), "by %s%s", page->arrangement.sort,
		       page->arrangement.reversed ? ", reversed" : "");
	draw_hint(&pen, "< >", words);
	if (!*page->search)
		draw_hint(&pen, "/", "search");
	if (browser->frame.count)
		draw_hint(&pen, "[ ]", "step");
	else
		draw_hint(&pen, "p", browser->paused ? "go on" : "pause");
	if (!census || !census->findings.count)
		draw_hint(&pen, "n", "notes");
}

static void draw_foot(struct pen pen, const struct browser *browser)
{
	const char *search = browser->pages[browser->current].search;
	const attr_t look = pen_colour(pen.style, COLOUR_WARNING);

	if (browser->typing) {
		pen_format(&pen, look, "/%s", search);
		pen_text(&pen, A_REVERSE, " ");
	} else if (*browser->message) {
		pen_text(&pen, look, browser->message);
	} else {
		if (*search && !browser->overlay)
			pen_format(&pen, look, "/%s  ", search);
		draw_hints(pen, browser);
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
		draw_tabs(pen_at(style, top++), browser);
	if (LINES >= LINES_FOR_FOOT)
		draw_foot(pen_at(style, --bottom), browser);
	if (browser->overlay)
		return draw_overlay(browser, top, bottom - top);
	if (LINES >= LINES_FOR_DETAIL)
		draw_detail(pen_at(style, --bottom), &browser->pages[browser->current]);
	draw_table(browser, top, bottom - top);
	return 0;
}
