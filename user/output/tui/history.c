// SPDX-License-Identifier: MIT
/* Bounded series of samples by key. */
#include "output/tui/history.h"

#include <errno.h>

#include "base/hash.h"
#include "model/value.h"

#define FLAT_FRACTION 100

struct history_row {
	UT_hash_handle hh;
	int64_t time_ns;
	struct series series;
	char key[];
};

static struct history_row *find(const struct history *history, const char *key)
{
	struct history_row *row;

	HASH_FIND_STR(history->rows, key, row);
	return row;
}

bool history_begin(struct history *history, int64_t time_ns)
{
	if (time_ns == history->time_ns)
		return false;
	if (time_ns < history->time_ns)
		history_free(history);
	history->time_ns = time_ns;
	return true;
}

int history_add(struct history *history, const char *key, int64_t sample)
{
	struct history_row *row = find(history, key);
	const size_t length = strlen(key);
	struct series *series;

	if (!row) {
		if (HASH_COUNT(history->rows) >= HISTORY_MAX_ROWS)
			return 0;
		row = calloc(1, sizeof(*row) + length + 1);
		if (!row)
			return -ENOMEM;
		memcpy(row->key, key, length + 1);
		HASH_ADD_KEYPTR(hh, history->rows, row->key, length, row);
		if (!HASH_ADDED(row)) {
			free(row);
			return -ENOMEM;
		}
	}
	series = &row->series;
	if (series->count == HISTORY_SAMPLES)
		memmove(series->samples, series->samples + 1, --series->count * sizeof(sample));
	series->samples[series->count++] = sample;
	row->time_ns = history->time_ns;
	return 0;
}

void history_end(struct history *history)
{
	struct history_row *row, *next;

	HASH_ITER(hh, history->rows, row, next) {
		if (row->time_ns == history->time_ns || !history->rows)
			continue;
		HASH_DEL(history->rows, row);
		free(row);
	}
}

const struct series *history_find(const struct history *history, const char *key)
{
	const struct history_row *row = find(history, key);

	return row ? &row->series : NULL;
}

int64_t history_growth(const struct history *history, const char *key)
{
	const struct series *series = history_find(history, key);

	if (!series || series->count < 2)
		return UNKNOWN;
	return value_subtract(series->samples[series->count - 1],
			      series->samples[series->count - 2]);
}

void history_free(struct history *history)
{
	HASH_FREE_ALL(history->rows);
	*history = (struct history){ 0 };
}

int series_level(const struct series *series, size_t count, size_t index, int top)
{
	const int64_t sample = series->samples[index];
	int64_t low = sample, high = sample, range;

	if (sample == UNKNOWN)
		return -1;
	for (size_t i = series->count - MIN(count, series->count); i < series->count; i++) {
		if (series->samples[i] == UNKNOWN)
			continue;
		low = MIN(low, series->samples[i]);
		high = MAX(high, series->samples[i]);
	}
	range = MAX(high - low, high / FLAT_FRACTION);
	return range ? (int)lround((double)top * (double)(sample - low) / (double)range) : 0;
}
