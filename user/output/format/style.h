/* SPDX-License-Identifier: MIT */
/* How text for people looks on this terminal: colour, character set, width and sizes. */
#pragma once

#include <stdbool.h>

#include "base/names.h"
#include "base/text.h"

#define STYLE_DEFAULT_WIDTH 80
#define STYLE_MAX_WIDTH 160 /* a wider style wraps less, but draws nothing longer */
#define STYLE_NAME_BYTES TEXT_ESCAPED_BYTES(NAME_MAX_BYTES)

struct style {
	bool colour;
	bool unicode;
	bool exact_bytes;
	size_t width;
	size_t columns; /* of the terminal, which tables are cut to; 0 if there is none */
};

enum colour {
	COLOUR_NONE, /* ends any other */
	COLOUR_BOLD,
	COLOUR_GOOD,
	COLOUR_WARNING,
	COLOUR_ALARM,
	COLOUR_RED,
	COLOUR_GREEN,
	COLOUR_BLUE,
	COLOUR_MAGENTA,
	COLOUR_CYAN,
};

/* Looks at `fd`, NO_COLOR, TERM and the locale. */
struct style style_detect(int fd);

/* The escape sequence, or "" without colour. */
const char *style_colour(const struct style *style, enum colour colour);

/* Makes a name safe to print, and ASCII outside UTF-8 locales. NULL is "-". Returns `out`. */
char *style_name(const struct style *style, const char *raw, char out[STYLE_NAME_BYTES]);

/* "2.1 GiB"; "2.1G", for tables; "1234". Unknown is "?". */
struct size_text style_size(const struct style *style, int64_t bytes);
struct size_text style_short_size(const struct style *style, int64_t bytes);
struct size_text style_count(int64_t count);

/* "42%", "0.3%" or "<0.1%"; "?" for NaN. */
struct size_text style_percent(double percent);
struct size_text style_share(int64_t part, int64_t whole);
