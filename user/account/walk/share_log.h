/* SPDX-License-Identifier: MIT */
/*
 * Remembers which account maps which shared pages, until the mappings of every page have been
 * counted. Unique pages, which are most, need no record: their mark names the account.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct share_run {
	uint32_t account;
	uint64_t pfn;
	uint64_t pages;
};

/* Empty when zeroed but for `limit_bytes`. A record takes about four bytes. */
struct share_log {
	uint8_t *bytes;
	size_t used;
	size_t capacity;
	size_t limit_bytes;
	bool overflowed;
	struct share_run written; /* the last record, from which the next one is a difference */
	struct share_run open;	  /* still growing */
};

void share_log_start_run(struct share_log *log, uint32_t account, uint64_t pfn);

static inline void share_log_add(struct share_log *log, uint32_t account, uint64_t pfn)
{
	if (log->open.account == account && log->open.pfn + log->open.pages == pfn)
		log->open.pages++;
	else
		share_log_start_run(log, account, pfn);
}

static inline void share_log_add_run(struct share_log *log, uint32_t account, uint64_t pfn,
				     uint64_t pages)
{
	share_log_add(log, account, pfn);
	log->open.pages += pages - 1;
}

typedef void (*share_visitor)(void *context, const struct share_run *run);
void share_log_replay(const struct share_log *log, share_visitor visit, void *context);
void share_log_free(struct share_log *log);
