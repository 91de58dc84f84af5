/* SPDX-License-Identifier: MIT */
/* The last sizes of each row, for sparklines. A row that goes is forgotten. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "output/format/series.h"

#define TRENDS_MAX_ROWS 16384

/* Empty when zeroed. */
struct trends {
	struct trends_row *rows;
	int64_t time_ns; /* of the latest round */
};

/*
 * A round gives each row one sample. trends_begin() returns false for the time of the latest
 * round, and starts afresh for an earlier one. trends_end() forgets the rows that got no sample.
 */
bool trends_begin(struct trends *history, int64_t time_ns);
int trends_add(struct trends *history, const char *key, int64_t sample);
void trends_end(struct trends *history);

/* NULL for a row without samples, such as one past TRENDS_MAX_ROWS. */
const struct series *trends_find(const struct trends *history, const char *key);

/* The change between the last two rounds, or UNKNOWN. */
int64_t trends_growth(const struct trends *history, const char *key);

void trends_free(struct trends *history);
