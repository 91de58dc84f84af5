/* SPDX-License-Identifier: MIT */
/* Changes, spans of time and sparklines as people read them. */
#pragma once

#include "output/format/style.h"

#define SPARKLINE_MAX_CELLS 30

/* "+2.1G", "-64.0K" or "0", after a "~" if it is an estimate. Unknown is "?". */
struct size_text change_size(const struct style *style, int64_t bytes, bool estimated);

/* "1.5 s", "12 min", "8 h 5 min" or "7 d 2 h", whatever the sign. */
struct size_text change_span(int64_t ns);

/* "2023-11-14 22:13:20", in UTC. */
struct size_text change_time(int64_t epoch_ns);

struct series;

/* The glyph of sample `index`, on the scale of the last `count`; blank if it is unknown. */
const char *change_sparkline_cell(const struct style *style, const struct series *series,
				  size_t count, size_t index);

struct sparkline {
	char text[SPARKLINE_MAX_CELLS * 3 + 1];
};

/* At most `cells` wide. A cell is the highest of its sizes, or blank if all are unknown. */
struct sparkline change_sparkline(const struct style *style, const int64_t *sizes, size_t count,
				  size_t cells);
