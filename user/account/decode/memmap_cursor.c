// SPDX-License-Identifier: MIT
/* Reads struct pages in ascending order, and as few of them as will do. */
#include "account/decode/memmap_cursor.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"

/* After a large block the next is likely large too, and then its head is all that we need. */
#define LARGE_ORDER 7
#define READ_AHEAD_MIN 4
#define READ_AHEAD_MAX 512
_Static_assert((READ_AHEAD_MAX + 1) * (size_t)STRUCT_PAGE_BYTES_MAX <= KMEM_READ_MAX_BYTES,
	       "one read");

int memmap_init(struct memmap_cursor *cursor, const struct reader *reader,
		const struct page_layout *layout)
{
	const struct kmem *kmem = reader->kmem;

	*cursor = (struct memmap_cursor){
		.kmem = kmem,
		.geometry = reader->geometry,
		.layout = layout,
		.own_copies = kmem->landing ? NULL : malloc(KMEM_READ_MAX_BYTES),
	};
	cursor->copies = kmem->landing ? kmem->landing : cursor->own_copies;
	cursor->can_scan = kmem->scan && page_scan_rules(layout, &cursor->request);
	return cursor->copies ? 0 : -ENOMEM;
}

void memmap_destroy(struct memmap_cursor *cursor)
{
	memory_free(&cursor->own_copies);
}

void memmap_limit(struct memmap_cursor *cursor, uint64_t end)
{
	cursor->end = end;
	cursor->first = cursor->beyond = cursor->scanned_to = 0;
	cursor->read_ahead = READ_AHEAD_MAX;
}

/* The struct pages come and go by section, so a failed read must not span two. */
static uint64_t readable_from(const struct memmap_cursor *cursor, uint64_t pfn)
{
	return MIN(cursor->end, (pfn | (SECTION_PAGES - 1)) + 1) - pfn;
}

const uint8_t *memmap_copy(struct memmap_cursor *cursor, uint64_t pfn)
{
	uint64_t bytes = cursor->layout->struct_page_bytes;
	uint64_t readable = readable_from(cursor, pfn);
	uint64_t count = MIN(cursor->read_ahead, readable);
	bool next_too = count < readable;

	cursor->first = cursor->beyond = pfn;
	cursor->alike = 0;
	if (!kmem_copy(cursor->kmem, geometry_struct_page(cursor->geometry, pfn), cursor->copies,
		       (count + next_too) * bytes))
		return NULL;
	if (!next_too)
		memset(cursor->copies + count * bytes, 0, bytes);
	cursor->beyond = pfn + count;
	cursor->read_ahead = MIN(cursor->read_ahead * 16, READ_AHEAD_MAX);
	cursor->at_hand = cursor->copies;
	return cursor->copies;
}

const uint8_t *memmap_reread(struct memmap_cursor *cursor, uint64_t pfn)
{
	cursor->read_ahead = READ_AHEAD_MIN;
	return memmap_copy(cursor, pfn);
}

static void scan_from(struct memmap_cursor *cursor, uint64_t pfn)
{
	struct scan_request *request = &cursor->request;
	const struct page_scan *scan;

	request->address = geometry_struct_page(cursor->geometry, pfn);
	request->pfn = pfn;
	request->pages = MIN(readable_from(cursor, pfn), SCAN_PAGES_MAX);
	scan = cursor->kmem->scan(cursor->kmem->context, request);
	cursor->next_run = scan ? scan->runs : NULL;
	cursor->no_run = scan ? scan->runs + scan->count : NULL;
	cursor->scanned_to = pfn + (scan ? scan->done_pages : request->pages);
}

static void take_from(struct memmap_cursor *cursor, uint64_t pfn)
{
	cursor->taken = cursor->take_scan(cursor->context, pfn);
	cursor->request.pfn = cursor->taken.pfn;
	cursor->next_run = cursor->taken.runs;
	cursor->no_run =
		cursor->taken.count ? cursor->taken.runs + cursor->taken.count : cursor->taken.runs;
	cursor->scanned_to = cursor->taken.end;
	cursor->next_confirmed = 0;
}

/* NULL if the scan took the page to be part of something else, or failed. */
static const struct scan_run *run_at(struct memmap_cursor *cursor, uint64_t pfn)
{
	if (pfn >= cursor->scanned_to)
		(cursor->take_scan ? take_from : scan_from)(cursor, pfn);
	for (; cursor->next_run != cursor->no_run; cursor->next_run++) {
		uint64_t first = cursor->request.pfn + cursor->next_run->first;

		if (first >= pfn)
			return first == pfn ? cursor->next_run++ : NULL;
	}
	return NULL;
}

const uint8_t *memmap_advance(struct memmap_cursor *cursor, uint64_t pfn)
{
	const struct scan_run *run = cursor->can_scan ? run_at(cursor, pfn) : NULL;

	cursor->confirmed =
		run && cursor->take_scan ? cursor->taken.confirmed[run - cursor->taken.runs] : 0;
	if (!run)
		return memmap_at(cursor, pfn);
	cursor->at_hand = (const uint8_t *)run->words;
	cursor->first = pfn;
	cursor->beyond = pfn + 1;
	cursor->alike = run->alike;
	return cursor->at_hand;
}

uint64_t memmap_room(struct memmap_cursor *cursor, uint64_t pfn)
{
	const struct scanned *taken = &cursor->taken;

	for (size_t *next = &cursor->next_confirmed; *next < taken->count; ++*next)
		if (taken->confirmed[*next] && taken->pfn + taken->runs[*next].first > pfn)
			return taken->pfn + taken->runs[*next].first - pfn;
	return UINT64_MAX;
}

void memmap_expect(struct memmap_cursor *cursor, unsigned int order)
{
	/* After a scan, only the tails of this very block can still be needed. */
	if (cursor->can_scan && cursor->alike)
		cursor->read_ahead = MIN(MAX(1U << order, READ_AHEAD_MIN), READ_AHEAD_MAX);
	else if (order >= LARGE_ORDER)
		cursor->read_ahead = READ_AHEAD_MIN;
}

uint64_t memmap_count_alike(const struct memmap_cursor *cursor, uint64_t pfn,
			    const struct page_info *page)
{
	const struct page_layout *layout = cursor->layout;

	if (cursor->alike)
		return cursor->alike;
	return page_count_alike(layout,
				cursor->at_hand + (pfn - cursor->first) * layout->struct_page_bytes,
				page, cursor->beyond - pfn);
}
