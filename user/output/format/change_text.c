// SPDX-License-Identifier: MIT
/* Words and glyphs for what changes over time. */
#include "output/format/change_text.h"

#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/value.h"
#include "output/format/series.h"

#define MINUTE 60
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

_Static_assert(SPARKLINE_MAX_CELLS <= SERIES_SAMPLES, "a series holds a sparkline");

struct size_text change_size(const struct style *style, int64_t bytes, bool estimated)
{
	struct size_text out;

	(void)snprintf(out.text, sizeof(out.text), "%s%s%.21s",
		       estimated && bytes != UNKNOWN ? "~" : "", bytes > 0 ? "+" : "",
		       style_short_size(style, bytes).text);
	return out;
}

struct size_text change_span(int64_t ns)
{
	const double exact = fabs((double)ns / NS_PER_S);
	const int seconds = (int)fmin(exact + 0.5, INT32_MAX - MINUTE);
	const int minutes = (int)((seconds + MINUTE / 2) / MINUTE);
	const size_t room = sizeof(struct size_text);
	struct size_text out;

	if (seconds < 2 * MINUTE)
		(void)snprintf(out.text, room, "%.*f s", seconds < 10, exact);
	else if (minutes < HOUR / MINUTE)
		(void)snprintf(out.text, room, "%d min", minutes);
	else if (seconds < 2 * DAY)
		(void)snprintf(out.text, room, "%d h %d min", minutes / 60, minutes % 60);
	else
		(void)snprintf(out.text, room, "%d d %d h", minutes / 60 / 24, minutes / 60 % 24);
	return out;
}

struct size_text change_time(int64_t epoch_ns)
{
	const time_t seconds = epoch_ns / NS_PER_S;
	struct size_text out;
	struct tm utc;

	(void)strftime(out.text, sizeof(out.text), "%F %T", gmtime_r(&seconds, &utc));
	return out;
}

const char *change_sparkline_cell(const struct style *style, const struct series *series,
				  size_t count, size_t index)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const letters[] = { "_", ".", ",", "-", "=", "+", "*", "#" };
	const int level = series_level(series, count, index, ARRAY_SIZE(blocks) - 1);

	return level < 0 ? " " : (style->unicode ? blocks : letters)[level];
}

struct sparkline change_sparkline(const struct style *style, const int64_t *sizes, size_t count,
				  size_t cells)
{
	struct series series = { .count = MIN(MIN(cells, count), SPARKLINE_MAX_CELLS) };
	struct sparkline out = { "" };
	char *end = out.text;

	for (size_t cell = 0; cell < series.count; cell++) {
		series.samples[cell] = UNKNOWN;
		for (size_t i = cell * count / series.count; i < (cell + 1) * count / series.count;
		     i++)
			series.samples[cell] = MAX(series.samples[cell], sizes[i]);
	}
	for (size_t cell = 0; cell < series.count; cell++)
		end = stpcpy(end, change_sparkline_cell(style, &series, series.count, cell));
	return out;
}
