/* SPDX-License-Identifier: MIT */
/*
 * The sweep's helpers. They scan the sections that it will come to, and credit the small mapped
 * pages there, which is the work that grows with each page. Posting stays with the sweep, in order.
 */
#pragma once

#include "account/decode/memmap_cursor.h"
#include "account/state.h"

struct scan_ahead;

/* NULL where helpers would be of no use, or there is no memory for them. */
struct scan_ahead *scan_ahead_new(struct census *census, const struct memmap_cursor *cursor);

/* Adds what the helpers have credited to the census's accounts. */
void scan_ahead_free(struct scan_ahead **ahead);

/* What a helper does, until the sweep calls scan_ahead_stop(). */
void scan_ahead_help(struct scan_ahead *ahead, struct lane *lane);
void scan_ahead_stop(struct scan_ahead *ahead);

/* For the cursor's `take_scan`. While it waits, it helps too. */
struct scanned scan_ahead_take(void *ahead, uint64_t pfn);
