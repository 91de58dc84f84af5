/* SPDX-License-Identifier: MIT */
/* Writes text on one line of the screen: safe to print, measured in cells, and cut at the edge. */
#pragma once

#include <curses.h>

#include "output/format/style.h"

struct screen_line {
	const struct style *style;
	int y;
	int x;
	int end;     /* the first cell that it may not write */
	attr_t base; /* added to every look */
};

/* Once ncurses runs. Returns whether the terminal has colours. */
bool screen_start_colours(void);

struct screen_line screen_at(const struct style *style, int y);
attr_t screen_colour(const struct style *style, enum colour colour);

/* How many cells screen_text() would take. */
int screen_width(const struct style *style, const char *raw);

/* Text that does not fit ends in a mark that says so. */
void screen_text(struct screen_line *at, attr_t look, const char *raw);
PRINTF_LIKE(3) void screen_format(struct screen_line *at, attr_t look, const char *format, ...);

/* The same, but it cuts the middle: names tend to differ at their ends. */
void screen_name(struct screen_line *at, attr_t look, const char *raw);

/* Writes all of it or nothing, and returns which. */
bool screen_whole(struct screen_line *at, attr_t look, const char *raw);

/* Spaces, up to column `x`. */
void screen_fill(struct screen_line *at, attr_t look, int x);
