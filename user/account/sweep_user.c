// SPDX-License-Identifier: MIT
/* The sweep's handling of pages that processes can map: walked, mapped unseen, or unmapped. */
#include "account/sweep.h"

#define PMD_ORDER 9

enum fate {
	FATE_WALKED,
	FATE_UNSEEN,
	FATE_UNMAPPED,
};

struct folio {
	const struct page_info *page;
	enum folio_mapping mapping;
	uint64_t mapped_pages;
};

static bool is_user_kind(enum page_kind kind)
{
	return kind == PAGE_ANON || kind == PAGE_FILE || kind == PAGE_SHMEM || kind == PAGE_HUGETLB;
}

static bool is_walked(const uint32_t *mark)
{
	return mark && (mark_tag(*mark) == MARK_UNIQUE || mark_tag(*mark) == MARK_SHARED);
}

/*
 * The struct page is newer than the walk, and decides. Only in a large user folio is the walk
 * trusted, which saves reading its tails.
 */
static enum fate fate_of(struct sweep *sweep, const struct folio *folio, uint64_t pfn,
			 const uint32_t *mark)
{
	bool mapped = folio->mapping == FOLIO_MAPPED_WHOLE;

	if (folio->mapping == FOLIO_UNMAPPED)
		return FATE_UNMAPPED;
	if (!mapped && is_walked(mark) && is_user_kind(folio->page->kind))
		return FATE_WALKED;
	if (!mapped) {
		const uint8_t *struct_page = memmap_at(sweep->memmap, pfn);

		mapped = struct_page && page_is_mapped(&sweep->census->layout, struct_page);
	}
	if (!mapped)
		return FATE_UNMAPPED;
	return is_walked(mark) || !mark ? FATE_WALKED : FATE_UNSEEN;
}

static enum line mapped_line(enum page_kind kind)
{
	switch (kind) {
	case PAGE_ANON:
		return LINE_PROCESS_ANON;
	case PAGE_SHMEM:
		return LINE_PROCESS_SHMEM;
	case PAGE_HUGETLB:
		return LINE_PROCESS_HUGETLB;
	default:
		return LINE_PROCESS_FILE; /* a driver's pages too, as in smaps */
	}
}

static void post_unmapped(struct sweep *sweep, const struct folio *folio, uint64_t pfn,
			  uint64_t pages)
{
	const struct page_info *page = folio->page;

	if (page->kind == PAGE_FILE)
		sweep_post_line(sweep, LINE_CACHE_FILE, pfn, pages);
	else if (page->kind == PAGE_SHMEM)
		sweep_post_line(sweep, LINE_CACHE_SHMEM, pfn, pages);
	else if (page->kind == PAGE_HUGETLB)
		sweep_post_pool(sweep, POOL_HUGETLB, page->owner, page, pfn, pages);
	else if (page->swap_cached)
		sweep_post_pool(sweep, POOL_SWAP_CACHE, page->memcg_data, page, pfn, pages);
	else if (page->kind == PAGE_ANON && folio->mapping != FOLIO_UNMAPPED)
		sweep_post_pool(sweep, POOL_THP_WASTE, page->owner, page, pfn, pages);
	else if (page->kind == PAGE_ANON || page->kind == PAGE_ORPHAN)
		sweep_post_pool(sweep, POOL_ORPHANS, page->memcg_data, page, pfn, pages);
	else
		sweep_post_unmapped(sweep, page, pfn, pages);
}

/* Posts a mapped folio, in runs of pages with the same fate. */
static void post_runs(struct sweep *sweep, struct folio *folio, uint64_t pfn, uint64_t pages)
{
	uint32_t *marks = marks_at(&sweep->census->ledger.marks, pfn);
	const unsigned int parts =
		page_parts(folio->page,
			   folio->page->order >= PMD_ORDER && folio->mapping == FOLIO_MAPPED_WHOLE);

	folio->mapped_pages = sweep->memmap->confirmed;
	if (folio->mapped_pages)
		sweep_post_line(sweep, mapped_line(folio->page->kind), pfn, folio->mapped_pages);
	for (uint64_t i = folio->mapped_pages, run; i < pages; i += run) {
		uint32_t *mark = marks ? marks + i : NULL;
		enum fate fate = fate_of(sweep, folio, pfn + i, mark);

		if (fate == FATE_WALKED && mark) {
			run = accounts_confirm(sweep->census->accounts.items, mark,
					       is_user_kind(folio->page->kind) ? pages - i : 1,
					       parts);
		} else {
			for (run = 1; i + run < pages; run++)
				if (fate_of(sweep, folio, pfn + i + run,
					    mark ? mark + run : NULL) != fate)
					break;
		}
		if (fate == FATE_UNMAPPED) {
			post_unmapped(sweep, folio, pfn + i, run);
			continue;
		}
		sweep_post_line(sweep,
				fate == FATE_WALKED ? mapped_line(folio->page->kind) :
						      LINE_PROCESS_UNSEEN,
				pfn + i, run);
		folio->mapped_pages += run;
	}
}

static enum folio_mapping mapping_of(struct sweep *sweep, const struct page_info *page,
				     uint64_t head)
{
	const struct page_layout *layout = &sweep->census->layout;
	const uint8_t *struct_pages = memmap_at(sweep->memmap, head);
	enum folio_mapping mapping;

	if (!struct_pages)
		return FOLIO_UNMAPPED;
	if (!page->order)
		return page_is_mapped(layout, struct_pages) ? FOLIO_MAPPED_WHOLE : FOLIO_UNMAPPED;
	mapping = folio_mapping(layout, struct_pages);
	return page->kind == PAGE_HUGETLB && mapping != FOLIO_MAPPED_WHOLE ? FOLIO_UNMAPPED :
									     mapping;
}

static bool any_page_mapped(struct sweep *sweep, const struct folio *folio, uint64_t pfn,
			    uint64_t pages)
{
	const uint32_t *marks = marks_at(&sweep->census->ledger.marks, pfn);

	for (uint64_t i = 0; i < pages; i++)
		if (fate_of(sweep, folio, pfn + i, marks ? marks + i : NULL) != FATE_UNMAPPED)
			return true;
	return false;
}

void sweep_post_mappable(struct sweep *sweep, const struct page_info *page, uint64_t head,
			 uint64_t pfn, uint64_t pages)
{
	struct census *census = sweep->census;
	struct folio folio = { .page = page, .mapping = mapping_of(sweep, page, head) };

	/* Mapped, yet no page says so: this kernel keeps no count for each page of a folio. */
	if (folio.mapping >= FOLIO_MAPPED_SOMEWHERE && !any_page_mapped(sweep, &folio, pfn, pages))
		folio.mapping =
			folio.mapping == FOLIO_MAPPED_SOMEWHERE && is_user_kind(page->kind) ?
				FOLIO_MAPPED_WHOLE :
				FOLIO_UNMAPPED;
	if (folio.mapping == FOLIO_UNMAPPED)
		post_unmapped(sweep, &folio, pfn, pages);
	else
		post_runs(sweep, &folio, pfn, pages);

	if (page->kind == PAGE_ANON)
		census->tallies.anon_mapped += (int64_t)(folio.mapped_pages * PAGE_BYTES);
	else if (page->kind == PAGE_HUGETLB)
		census->tallies.hugetlb += (int64_t)(pages * PAGE_BYTES);
	else if (page->kind == PAGE_FILE || page->kind == PAGE_SHMEM)
		file_table_count(census, page, sweep->node, pages, folio.mapped_pages);
}
