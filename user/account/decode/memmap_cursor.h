/* SPDX-License-Identifier: MIT */
/* Gets the sweep its descriptors: from a scan where the kernel allows one, or else as copies. */
#pragma once

#include "account/decode/page.h"

struct descriptors {
	const struct kmem *kmem;
	const struct geometry *geometry;
	const struct page_layout *layout;
	uint64_t end; /* nothing is read from this frame on */

	/* The descriptors at hand: those of `first` up to `beyond`, and one more. */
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
};

int descriptors_init(struct descriptors *descriptors, const struct reader *reader,
		     const struct page_layout *layout);
void descriptors_destroy(struct descriptors *descriptors);

/* Starts on a new range of frames, above the last. */
void descriptors_limit(struct descriptors *descriptors, uint64_t end);

/* For each block in turn. Like descriptors_at(), but looks ahead. */
const uint8_t *descriptors_advance(struct descriptors *descriptors, uint64_t pfn);

/* Says that the block just met was of this size, and so may the next be. */
void descriptors_expect(struct descriptors *descriptors, unsigned int order);

/* As page_count_alike(), for the single page that was advanced to. */
uint64_t descriptors_count_alike(const struct descriptors *descriptors, uint64_t pfn,
				 const struct page *page);

/* A new copy, whatever is at hand. */
const uint8_t *descriptors_reread(struct descriptors *descriptors, uint64_t pfn);

const uint8_t *descriptors_copy(struct descriptors *descriptors, uint64_t pfn);

/* The descriptor of `pfn`, and for a folio the next. Valid until another call; NULL if unreadable.
 */
static inline const uint8_t *descriptors_at(struct descriptors *descriptors, uint64_t pfn)
{
	if (pfn < descriptors->first || pfn >= descriptors->beyond)
		return descriptors_copy(descriptors, pfn);
	return descriptors->at_hand +
	       (pfn - descriptors->first) * descriptors->layout->descriptor_bytes;
}
