/* SPDX-License-Identifier: MIT */
/* Writes text on one line of the screen: safe to print, measured in cells, and cut at the edge. */
#pragma once

#include <curses.h>

#include "output/format/style.h"

struct pen {
	const struct style *style;
	int y;
	int x;
	int end;     /* the first cell that it may not write */
	attr_t base; /* added to every look */
};

/* Once ncurses runs. Returns whether the terminal has colours. */
bool pen_start_colours(void);

struct pen pen_at(const struct style *style, int y);
attr_t pen_colour(const struct style *style, enum colour colour);

/* How many cells pen_text() would take. */
int pen_width(const struct style *style, const char *raw);

/* Text that does not fit ends in a mark that says so. */
void pen_text(struct pen *pen, attr_t look, const char *raw);
PRINTF_LIKE(3) void pen_format(struct pen *pen, attr_t look, const char *format, ...);

/* The same, but it cuts the middle: names tend to differ at their ends. */
void pen_name(struct pen *pen, attr_t look, const char *raw);

/* Writes all of it or nothing, and returns which. */
bool pen_whole(struct pen *pen, attr_t look, const char *raw);

/* Spaces, up to column `x`. */
void pen_fill(struct pen *pen, attr_t look, int x);
