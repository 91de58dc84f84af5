// SPDX-License-Identifier: MIT
/* Terminal detection, and numbers and names as people read them. */
#include "output/format/style.h"

#include <inttypes.h>
#include <langinfo.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/value.h"

#define MIN_WIDTH 60

static bool environment_allows_colour(void)
{
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	return !(no_color && *no_color) && term && *term && strcmp(term, "dumb") != 0;
}

struct style style_detect(int fd)
{
	struct style style = {
		.colour = isatty(fd) && environment_allows_colour(),
		.unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0,
		.width = STYLE_DEFAULT_WIDTH,
	};
	struct winsize window;

	if (ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_col) {
		style.columns = MAX(window.ws_col, MIN_WIDTH);
		style.width = MIN(style.columns, STYLE_MAX_WIDTH);
	}
	return style;
}

const char *style_colour(const struct style *style, enum colour colour)
{
	static const char *const sequences[] = {
		[COLOUR_NONE] = "\033[0m",     [COLOUR_BOLD] = "\033[1m",
		[COLOUR_GOOD] = "\033[1;32m",  [COLOUR_WARNING] = "\033[1;33m",
		[COLOUR_ALARM] = "\033[1;31m", [COLOUR_RED] = "\033[31m",
		[COLOUR_GREEN] = "\033[32m",   [COLOUR_BLUE] = "\033[34m",
		[COLOUR_MAGENTA] = "\033[35m", [COLOUR_CYAN] = "\033[36m",
	};

	return style->colour ? sequences[colour] : "";
}

char *style_name(const struct style *style, const char *raw, char out[STYLE_NAME_BYTES])
{
	char printable[STYLE_NAME_BYTES];
	size_t used = 0;

	text_printable(raw ? raw : "-", printable, sizeof(printable));
	for (const char *at = printable; *at && used + sizeof("\\xff") <= STYLE_NAME_BYTES; at++) {
		if (style->unicode || !(*at & 0x80))
			out[used++] = *at;
		else
			used += snprintf(out + used, sizeof("\\xff"), "\\x%02x", (uint8_t)*at);
	}
	out[used] = '\0';
	return out;
}

struct size_text style_count(int64_t count)
{
	struct size_text out = { "?" };

	if (count != UNKNOWN)
		(void)snprintf(out.text, sizeof(out.text), "%" PRId64, count);
	return out;
}

struct size_text style_size(const struct style *style, int64_t bytes)
{
	return style->exact_bytes || bytes == UNKNOWN ? style_count(bytes) : text_size(bytes);
}

struct size_text style_short_size(const struct style *style, int64_t bytes)
{
	struct size_text out = bytes ? style_size(style, bytes) : style_count(0);
	char *space = strchr(out.text, ' ');

	if (space) {
		space[0] = space[1];
		space[1] = '\0';
	}
	return out;
}

struct size_text style_percent(double percent)
{
	struct size_text out;

	if (!isfinite(percent))
		return (struct size_text){ "?" };
	if (percent > 0 && percent < 0.1)
		return (struct size_text){ "<0.1%" };
	(void)snprintf(out.text, sizeof(out.text), "%.*f%%", percent > 0 && percent < 9.95 ? 1 : 0,
		       percent);
	return out;
}

struct size_text style_share(int64_t part, int64_t whole)
{
	if (part == UNKNOWN || whole <= 0)
		return style_percent(UNKNOWN_PERCENT);
	return style_percent(100 * (double)part / (double)whole);
}
