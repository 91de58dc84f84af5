// SPDX-License-Identifier: MIT
/* Reads page descriptors in ascending order, and as few of them as will do. */
#include "account/decode/memmap_cursor.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"

/* After a large block the next is likely large too, and then its head is all that we need. */
#define LARGE_ORDER 7
#define READ_AHEAD_MIN 4
#define READ_AHEAD_MAX 512
_Static_assert((READ_AHEAD_MAX + 1) * (size_t)DESCRIPTOR_BYTES_MAX <= KMEM_READ_MAX_BYTES,
	       "one read");

int descriptors_init(struct descriptors *descriptors, const struct reader *reader,
		     const struct page_layout *layout)
{
	const struct kmem *kmem = reader->kmem;

	*descriptors = (struct descriptors){
		.kmem = kmem,
		.geometry = reader->geometry,
		.layout = layout,
		.own_copies = kmem->landing ? NULL : malloc(KMEM_READ_MAX_BYTES),
	};
	descriptors->copies = kmem->landing ? kmem->landing : descriptors->own_copies;
	descriptors->can_scan = kmem->scan && page_scan_rules(layout, &descriptors->request);
	return descriptors->copies ? 0 : -ENOMEM;
}

void descriptors_destroy(struct descriptors *descriptors)
{
	memory_free(&descriptors->own_copies);
}

void descriptors_limit(struct descriptors *descriptors, uint64_t end)
{
	descriptors->end = end;
	descriptors->first = descriptors->beyond = descriptors->scanned_to = 0;
	descriptors->read_ahead = READ_AHEAD_MAX;
}

/* Descriptors come and go by section, so a failed read must not span two. */
static uint64_t readable_from(const struct descriptors *descriptors, uint64_t pfn)
{
	return MIN(descriptors->end, (pfn | (SECTION_PAGES - 1)) + 1) - pfn;
}

const uint8_t *descriptors_copy(struct descriptors *descriptors, uint64_t pfn)
{
	uint64_t bytes = descriptors->layout->descriptor_bytes;
	uint64_t readable = readable_from(descriptors, pfn);
	uint64_t count = MIN(descriptors->read_ahead, readable);
	bool next_too = count < readable;

	descriptors->first = descriptors->beyond = pfn;
	descriptors->alike = 0;
	if (!kmem_copy(descriptors->kmem, geometry_descriptor(descriptors->geometry, pfn),
		       descriptors->copies, (count + next_too) * bytes))
		return NULL;
	if (!next_too)
		memset(descriptors->copies + count * bytes, 0, bytes);
	descriptors->beyond = pfn + count;
	descriptors->read_ahead = MIN(descriptors->read_ahead * 16, READ_AHEAD_MAX);
	descriptors->at_hand = descriptors->copies;
	return descriptors->copies;
}

const uint8_t *descriptors_reread(struct descriptors *descriptors, uint64_t pfn)
{
	descriptors->read_ahead = READ_AHEAD_MIN;
	return descriptors_copy(descriptors, pfn);
}

static void scan_from(struct descriptors *descriptors, uint64_t pfn)
{
	struct scan_request *request = &descriptors->request;
	const struct page_scan *scan;

	request->address = geometry_descriptor(descriptors->geometry, pfn);
	request->pfn = pfn;
	request->pages = MIN(readable_from(descriptors, pfn), SCAN_PAGES_MAX);
	scan = descriptors->kmem->scan(descriptors->kmem->context, request);
	descriptors->next_run = scan ? scan->runs : NULL;
	descriptors->no_run = scan ? scan->runs + scan->count : NULL;
	descriptors->scanned_to = pfn + (scan ? scan->done_pages : request->pages);
}

/* NULL if the scan took the page to be part of something else, or failed. */
static const struct scan_run *run_at(struct descriptors *descriptors, uint64_t pfn)
{
	if (pfn >= descriptors->scanned_to)
		scan_from(descriptors, pfn);
	for (; descriptors->next_run != descriptors->no_run; descriptors->next_run++) {
		uint64_t first = descriptors->request.pfn + descriptors->next_run->first;

		if (first >= pfn)
			return first == pfn ? descriptors->next_run++ : NULL;
	}
	return NULL;
}

const uint8_t *descriptors_advance(struct descriptors *descriptors, uint64_t pfn)
{
	const struct scan_run *run = descriptors->can_scan ? run_at(descriptors, pfn) : NULL;

	if (!run)
		return descriptors_at(descriptors, pfn);
	descriptors->at_hand = (const uint8_t *)run->words;
	descriptors->first = pfn;
	descriptors->beyond = pfn + 1;
	descriptors->alike = run->alike;
	return descriptors->at_hand;
}

void descriptors_expect(struct descriptors *descriptors, unsigned int order)
{
	/* After a scan, only the tails of this very block can still be needed. */
	if (descriptors->can_scan && descriptors->alike)
		descriptors->read_ahead = MIN(MAX(1U << order, READ_AHEAD_MIN), READ_AHEAD_MAX);
	else if (order >= LARGE_ORDER)
		descriptors->read_ahead = READ_AHEAD_MIN;
}

uint64_t descriptors_count_alike(const struct descriptors *descriptors, uint64_t pfn,
				 const struct page *page)
{
	const struct page_layout *layout = descriptors->layout;

	if (descriptors->alike)
		return descriptors->alike;
	return page_count_alike(layout,
				descriptors->at_hand +
					(pfn - descriptors->first) * layout->descriptor_bytes,
				page, descriptors->beyond - pfn);
}
