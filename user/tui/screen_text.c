// SPDX-License-Identifier: MIT
/* Text and colours on the screen. */
#include "tui/screen_text.h"

#include <wchar.h>

#include "base/array.h"

static const struct ink {
	short colour; /* -1: the terminal's own */
	attr_t more;
} inks[] = {
	[COLOUR_NONE] = { -1, A_NORMAL },	 [COLOUR_BOLD] = { -1, A_BOLD },
	[COLOUR_GOOD] = { COLOR_GREEN, A_BOLD }, [COLOUR_WARNING] = { COLOR_YELLOW, A_BOLD },
	[COLOUR_ALARM] = { COLOR_RED, A_BOLD },	 [COLOUR_RED] = { COLOR_RED, A_NORMAL },
	[COLOUR_GREEN] = { COLOR_GREEN, 0 },	 [COLOUR_BLUE] = { COLOR_BLUE, A_NORMAL },
	[COLOUR_MAGENTA] = { COLOR_MAGENTA, 0 }, [COLOUR_CYAN] = { COLOR_CYAN, A_NORMAL },
};

struct wide_text {
	wchar_t characters[NAME_MAX_BYTES];
	int count;
	int cells;
};

bool screen_start_colours(void)
{
	short background;

	if (!has_colors() || start_color() != OK)
		return false;
	background = use_default_colors() == OK ? -1 : COLOR_BLACK;
	for (size_t i = 0; i < ARRAY_SIZE(inks); i++)
		if (inks[i].colour >= 0)
			init_pair((short)i, inks[i].colour, background);
	return true;
}

struct screen_line screen_at(const struct style *style, int y)
{
	return (struct screen_line){ .style = style,
				     .y = y,
				     .end = y >= 0 && y < LINES ? COLS : 0 };
}

attr_t screen_colour(const struct style *style, enum colour colour)
{
	const struct ink *ink = &inks[colour];

	return ink->more | (style->colour && ink->colour >= 0 ? COLOR_PAIR(colour) : 0);
}

static void widen(const struct style *style, const char *raw, struct wide_text *out)
{
	char safe[STYLE_NAME_BYTES];
	const size_t count =
		mbstowcs(out->characters, style_name(style, raw, safe), NAME_MAX_BYTES);

	out->count = count == (size_t)-1 ? 0 : (int)count;
	out->cells = 0;
	for (int i = 0; i < out->count; i++) {
		/* Nobody knows how wide the terminal draws a character that is not assigned. */
		if (wcwidth(out->characters[i]) < 0)
			out->characters[i] = L'?';
		out->cells += wcwidth(out->characters[i]);
	}
}

int screen_width(const struct style *style, const char *raw)
{
	struct wide_text text;

	widen(style, raw, &text);
	return text.cells;
}

/* Writes as many of the characters as end by column `end`. */
static void put(struct screen_line *at, attr_t look, const wchar_t *characters, int count, int end)
{
	const int start = at->x;
	int taken = 0;

	while (taken < count && at->x + wcwidth(characters[taken]) <= end)
		at->x += wcwidth(characters[taken++]);
	if (at->x == start)
		return;
	attrset((int)(look | at->base));
	mvaddnwstr(at->y, start, characters, taken);
}

static void put_cut(struct screen_line *at, attr_t look, const char *raw, int tail_cells)
{
	struct wide_text text;
	int tail, cells = 0;

	if (at->x >= at->end)
		return;
	widen(at->style, raw, &text);
	if (at->x + text.cells <= at->end) {
		put(at, look, text.characters, text.count, at->end);
		return;
	}
	for (tail = text.count; tail && cells + wcwidth(text.characters[tail - 1]) <= tail_cells;)
		cells += wcwidth(text.characters[--tail]);
	put(at, look, text.characters, tail, at->end - cells - 1);
	put(at, look, at->style->unicode ? L"…" : L">", 1, at->end);
	put(at, look, text.characters + tail, text.count - tail, at->end);
	screen_fill(at, look, at->end);
}

void screen_text(struct screen_line *at, attr_t look, const char *raw)
{
	put_cut(at, look, raw, 0);
}

void screen_name(struct screen_line *at, attr_t look, const char *raw)
{
	put_cut(at, look, raw, (at->end - at->x - 1) / 2);
}

void screen_format(struct screen_line *at, attr_t look, const char *format, ...)
{
	char raw[NAME_MAX_BYTES];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	screen_text(at, look, raw);
}

bool screen_whole(struct screen_line *at, attr_t look, const char *raw)
{
	if (at->x + screen_width(at->style, raw) > at->end)
		return false;
	screen_text(at, look, raw);
	return true;
}

void screen_fill(struct screen_line *at, attr_t look, int x)
{
	while (at->x < MIN(x, at->end))
		put(at, look, L" ", 1, at->end);
}
