/* SPDX-License-Identifier: MIT */
/* Gets the sweep its struct pages: from a scan where the kernel allows one, or else as copies. */
#pragma once

#include "account/decode/page.h"

/* A scan that another thread has made. */
struct scanned {
	uint64_t pfn, end;
	const struct scan_run *runs;
	const uint32_t
		*confirmed; /* for each run: how many of its first pages have been credited */
	size_t count;
};

struct memmap_cursor {
	const struct kmem *kmem;
	const struct geometry *geometry;
	const struct page_layout *layout;
	uint64_t end; /* nothing is read from this PFN on */

	/* The struct pages at hand: those of `first` up to `beyond`, and one more. */
	const uint8_t *at_hand;
	uint64_t first;
	uint64_t beyond;
	uint64_t alike; /* if they came from the scan; otherwise 0 */

	uint8_t *copies;
	uint8_t *own_copies;
	uint64_t read_ahead;

	bool can_scan;
	struct scan_request request;
	const struct scan_run *next_run, *no_run;
	uint64_t scanned_to;

	/* If set, it gives the scan that has a PFN, which is valid until the next call. */
	struct scanned (*take_scan)(void *context, uint64_t pfn);
	void *context;
	struct scanned taken;
	uint64_t confirmed;    /* of the run that was advanced to */
	size_t next_confirmed; /* an index into the taken runs */
};

int memmap_init(struct memmap_cursor *cursor, const struct reader *reader,
		const struct page_layout *layout);
void memmap_destroy(struct memmap_cursor *cursor);

/* Starts on a new range of PFNs, above the last. */
void memmap_limit(struct memmap_cursor *cursor, uint64_t end);

/* For each block in turn. Like descriptors_at(), but looks ahead. */
const uint8_t *memmap_advance(struct memmap_cursor *cursor, uint64_t pfn);

/* How many pages follow `pfn` up to the next run with confirmed ones, which no block may cover. */
uint64_t memmap_room(struct memmap_cursor *cursor, uint64_t pfn);

/* Says that the block just met was of this size, and so may the next be. */
void memmap_expect(struct memmap_cursor *cursor, unsigned int order);

/* As page_count_alike(), for the single page that was advanced to. */
uint64_t memmap_count_alike(const struct memmap_cursor *cursor, uint64_t pfn,
			    const struct page_info *page);

/* A new copy, whatever is at hand. */
const uint8_t *memmap_reread(struct memmap_cursor *cursor, uint64_t pfn);

const uint8_t *memmap_copy(struct memmap_cursor *cursor, uint64_t pfn);

/* The struct page of `pfn`, and for a folio the next. Valid until another call; NULL if unreadable.
 */
static inline const uint8_t *memmap_at(struct memmap_cursor *cursor, uint64_t pfn)
{
	if (pfn < cursor->first || pfn >= cursor->beyond)
		return memmap_copy(cursor, pfn);
	return cursor->at_hand + (pfn - cursor->first) * cursor->layout->struct_page_bytes;
}
