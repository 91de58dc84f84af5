// SPDX-License-Identifier: MIT
/* Runs of shared pages, stored as differences in variable-length integers. */
#include "account/walk/share_log.h"

#include <stdlib.h>

#include "base/minmax.h"

#define RECORD_BYTES_MAX 30
#define FIRST_CAPACITY_BYTES ((size_t)64 * 1024)
#define MORE 0x80

static void put(struct share_log *log, uint64_t value)
{
	for (; value >= MORE; value >>= 7)
		log->bytes[log->used++] = value | MORE;
	log->bytes[log->used++] = value;
}

static uint64_t get(const uint8_t **at)
{
	uint64_t value = 0;

	for (unsigned int shift = 0;; shift += 7) {
		uint8_t byte = *(*at)++;

		value |= (uint64_t)(byte & ~MORE) << shift;
		if (!(byte & MORE))
			return value;
	}
}

/* Small differences of either sign become small numbers. */
static uint64_t fold(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static uint64_t unfold(uint64_t folded)
{
	return folded >> 1 ^ -(folded & 1);
}

static bool make_room(struct share_log *log)
{
	size_t capacity = MIN(MAX(2 * log->capacity, FIRST_CAPACITY_BYTES), log->limit_bytes);
	uint8_t *bytes = NULL;

	if (log->used + RECORD_BYTES_MAX <= log->capacity)
		return true;
	if (log->used + RECORD_BYTES_MAX <= capacity && !log->overflowed)
		bytes = realloc(log->bytes, capacity);
	if (!bytes) {
		log->overflowed = true;
		return false;
	}
	log->bytes = bytes;
	log->capacity = capacity;
	return true;
}

void share_log_start_run(struct share_log *log, uint32_t account, uint64_t pfn)
{
	const struct share_run *run = &log->open;

	if (run->pages && make_room(log)) {
		bool new_account = run->account != log->written.account;

		put(log, run->pages << 1 | new_account);
		if (new_account)
			put(log, fold((uint64_t)run->account - log->written.account));
		put(log, fold(run->pfn - log->written.pfn));
		log->written = *run;
	}
	log->open = (struct share_run){ .account = account, .pfn = pfn, .pages = 1 };
}

void share_log_replay(const struct share_log *log, share_visitor visit, void *context)
{
	struct share_run run = { 0 };

	for (const uint8_t *at = log->bytes; at && at < log->bytes + log->used;) {
		uint64_t length = get(&at);

		if (length & 1)
			run.account += unfold(get(&at));
		run.pfn += unfold(get(&at));
		run.pages = length >> 1;
		visit(context, &run);
	}
	if (log->open.pages)
		visit(context, &log->open);
}

void share_log_free(struct share_log *log)
{
	free(log->bytes);
	*log = (struct share_log){ 0 };
}
