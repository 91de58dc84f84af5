// SPDX-License-Identifier: MIT
/* Bounded series of samples by key. */
#include "tui/trends.h"

#include <errno.h>

#include "base/hash.h"
#include "base/value.h"

struct trends_row {
	UT_hash_handle hh;
	int64_t time_ns;
	struct series series;
	char key[];
};

static struct trends_row *find(const struct trends *history, const char *key)
{
	struct trends_row *row;

	HASH_FIND_STR(history->rows, key, row);
	return row;
}

bool trends_begin(struct trends *history, int64_t time_ns)
{
	if (time_ns == history->time_ns)
		return false;
	if (time_ns < history->time_ns)
		trends_free(history);
	history->time_ns = time_ns;
	return true;
}

int trends_add(struct trends *history, const char *key, int64_t sample)
{
	struct trends_row *row = find(history, key);
	const size_t length = strlen(key);
	struct series *series;

	if (!row) {
		if (HASH_COUNT(history->rows) >= TRENDS_MAX_ROWS)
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
	if (series->count == SERIES_SAMPLES)
		memmove(series->samples, series->samples + 1, --series->count * sizeof(sample));
	series->samples[series->count++] = sample;
	row->time_ns = history->time_ns;
	return 0;
}

void trends_end(struct trends *history)
{
	struct trends_row *row, *next;

	HASH_ITER(hh, history->rows, row, next) {
		if (row->time_ns == history->time_ns || !history->rows)
			continue;
		HASH_DEL(history->rows, row);
		free(row);
	}
}

const struct series *trends_find(const struct trends *history, const char *key)
{
	const struct trends_row *row = find(history, key);

	return row ? &row->series : NULL;
}

int64_t trends_growth(const struct trends *history, const char *key)
{
	const struct series *series = trends_find(history, key);

	if (!series || series->count < 2)
		return UNKNOWN;
	return value_subtract(series->samples[series->count - 1],
			      series->samples[series->count - 2]);
}

void trends_free(struct trends *history)
{
	HASH_FREE_ALL(history->rows);
	*history = (struct trends){ 0 };
}
