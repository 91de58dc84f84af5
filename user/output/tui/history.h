/* SPDX-License-Identifier: MIT */
/* The last sizes of each row, for sparklines. A row that goes is forgotten. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HISTORY_SAMPLES 30
#define HISTORY_MAX_ROWS 16384

struct series {
	size_t count;
	int64_t samples[HISTORY_SAMPLES]; /* oldest first; any can be UNKNOWN */
};

/* Empty when zeroed. */
struct history {
	struct history_row *rows;
	int64_t time_ns; /* of the latest round */
};

/*
 * A round gives each row one sample. history_begin() returns false for the time of the latest
 * round, and starts afresh for an earlier one. history_end() forgets the rows that got no sample.
 */
bool history_begin(struct history *history, int64_t time_ns);
int history_add(struct history *history, const char *key, int64_t sample);
void history_end(struct history *history);

/* NULL for a row without samples, such as one past HISTORY_MAX_ROWS. */
const struct series *history_find(const struct history *history, const char *key);

/* The change between the last two rounds, or UNKNOWN. */
int64_t history_growth(const struct history *history, const char *key);

void history_free(struct history *history);

/*
 * How high a sample stands between the lowest and the highest of the last `count`, from 0 to
 * `top`; -1 if unknown. A range under 1% of the highest is not blown up to full height.
 */
int series_level(const struct series *series, size_t count, size_t index, int top);
