// SPDX-License-Identifier: MIT
/* The marks of the totals, and their shares of a bar. */
#include "output/format/sheet_bar.h"

#include <math.h>

#include "base/minmax.h"

static const struct look {
	const char *unicode;
	const char *ascii;
	enum colour colour;
} looks[TOTAL_COUNT] = {
	[TOTAL_PROCESS] = { "█", "P", COLOUR_BLUE },
	[TOTAL_KERNEL] = { "▓", "K", COLOUR_MAGENTA },
	[TOTAL_CACHE] = { "▒", "c", COLOUR_CYAN },
	[TOTAL_FREE] = { "░", ".", COLOUR_GREEN },
	[TOTAL_UNACCOUNTED] = { "?", "?", COLOUR_RED },
};

const char *sheet_bar_mark(const struct style *style, enum total total)
{
	return style->unicode ? looks[total].unicode : looks[total].ascii;
}

enum colour sheet_bar_colour(enum total total)
{
	return looks[total].colour;
}

/* Rounds where each part ends, so that the parts always fill the bar. */
void sheet_bar_divide(const struct sheet *sheet, size_t width, size_t cells[TOTAL_COUNT])
{
	int64_t all = 0, so_far = 0;
	size_t given = 0;

	for (enum total total = 0; total < TOTAL_COUNT; total++)
		all += MAX(sheet_total(sheet, total), 0);
	for (enum total total = 0; total < TOTAL_COUNT; total++) {
		so_far += MAX(sheet_total(sheet, total), 0);
		cells[total] =
			all ? lround((double)width * (double)so_far / (double)all) - given : 0;
		given += cells[total];
	}
}
