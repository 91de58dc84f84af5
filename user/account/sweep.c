// SPDX-License-Identifier: MIT
/* The sweep: reads every struct page, and posts each block by its kind. */
#include "account/sweep.h"

#include "account/budget.h"
#include "account/reconcile.h"
#include "account/scan_ahead.h"
#include "base/cleanup.h"

/* After a failed read, so many pages are given up. */
#define UNREAD_PAGES 512

/* An entry of a pool, its holding, its id and the path of its cgroup. */
#define POOL_ENTRY_BYTES 1024

void sweep_post_line(struct sweep *sweep, enum line line, uint64_t pfn, uint64_t pages)
{
	sweep->sheet->lines[line] += (int64_t)(pages * PAGE_BYTES);
	if (sweep->reconciler)
		reconcile_block(sweep->reconciler, pfn, pages, line);
}

static void post_entry(struct sweep *sweep, entry_id id, uint64_t pfn, uint64_t pages,
		       enum mark_tag first)
{
	struct ledger *ledger = &sweep->census->ledger;

	ledger_post(ledger, sweep->sheet, id, pfn, pages, first);
	if (sweep->reconciler)
		reconcile_block(sweep->reconciler, pfn, pages, ledger_entry(ledger, id)->line);
}

entry_id sweep_post_pool(struct sweep *sweep, enum pool pool, uint64_t key,
			 const struct page_info *page, uint64_t pfn, uint64_t pages)
{
	struct ledger *ledger = &sweep->census->ledger;
	entry_id id = ledger_pool(ledger, pool, key);

	if (!(page->memcg_data & MEMCG_DATA_OBJECTS))
		ledger_note_charge(ledger, id, page->memcg_data);
	ledger_entry(ledger, id)->slab_objects += page->slab_objects;
	post_entry(sweep, id, pfn, pages, MARK_HEAD);
	return id;
}

/* A block that is not compound shows only its first page, and is aligned to its size. */
static void open_block(struct sweep *sweep, uint64_t pfn, uint64_t most, enum line line,
		       entry_id id)
{
	sweep->open_block.next = pfn + 1;
	sweep->open_block.end = pfn + MIN(pfn & -pfn, most);
	sweep->open_block.line = line;
	sweep->open_block.entry = id;
}

/* The largest block that the allocator hands out whole. */
static uint64_t largest_block_pages(const struct sweep *sweep)
{
	return 1ULL << sweep->census->layout.buddy_order_max;
}

static void post_unreferenced(struct sweep *sweep, uint64_t pfn)
{
	if (pfn != sweep->open_block.next || pfn >= sweep->open_block.end) {
		sweep_post_line(sweep, LINE_FREE_ISOLATED, pfn, 1);
		return;
	}
	sweep->open_block.next++;
	if (sweep->open_block.entry)
		post_entry(sweep, sweep->open_block.entry, pfn, 1, MARK_TAIL);
	else
		sweep_post_line(sweep, sweep->open_block.line, pfn, 1);
}

static entry_id traced_entry(struct sweep *sweep, uint64_t pfn)
{
	struct census *census = sweep->census;
	struct page_owner owner;
	entry_id id;

	if (!sweep->reconciler || !reconcile_owner(sweep->reconciler, pfn, &owner))
		return 0;
	id = ledger_pool(&census->ledger, POOL_TRACED,
			 owner.pid ? (uint64_t)owner.start_time << 24 ^ owner.pid : owner.kind);
	if (!ledger_entry(&census->ledger, id)->blocks) {
		struct traced_entry *traced = ARRAY_PUSH(&census->traced);

		if (!traced)
			return 0;
		*traced = (struct traced_entry){ .id = id, .owner = owner };
	}
	return id;
}

/* A page table that the walk met, or a page that only its allocation or its charge explains. */
static void post_kernel_page(struct sweep *sweep, const struct page_info *page, uint64_t pfn,
			     uint64_t pages)
{
	struct ledger *ledger = &sweep->census->ledger;
	entry_id id = ledger_entry_of(ledger, pfn);

	if (!id && page->kind == PAGE_TABLE)
		id = ledger_pool(ledger, POOL_KERNEL_TABLES, 0);
	if (!id)
		id = traced_entry(sweep, pfn);
	if (!id)
		id = ledger_pool(ledger, page->memcg_data ? POOL_CHARGED : POOL_UNTYPED,
				 page->memcg_data);
	if (page->memcg_data)
		ledger_note_charge(ledger, id, page->memcg_data);
	post_entry(sweep, id, pfn, pages, MARK_HEAD);
	if (!page->order)
		open_block(sweep, pfn, largest_block_pages(sweep), LINE_COUNT, id);
}

/* Each page of a run is a block of its own, as holders claim them one by one. */
static void post_reserved(struct sweep *sweep, const struct page_info *page, uint64_t pfn,
			  uint64_t pages)
{
	const struct pfn_range *image = &sweep->census->machine->geometry->image;
	const uint64_t block_pages = page->order ? pages : 1;
	entry_id id = 0;

	for (uint64_t end = pfn + pages; pfn < end; pfn += block_pages) {
		if (pfn >= image->start && pfn < image->end)
			sweep_post_line(sweep, LINE_KERNEL_IMAGE, pfn, block_pages);
		else if (id)
			post_entry(sweep, id, pfn, block_pages, MARK_HEAD);
		else
			id = sweep_post_pool(sweep, POOL_RESERVED, 0, page, pfn, block_pages);
	}
}

void sweep_post_unmapped(struct sweep *sweep, const struct page_info *page, uint64_t pfn,
			 uint64_t pages)
{
	if (page->kind == PAGE_RESERVED)
		post_reserved(sweep, page, pfn, pages);
	else if (page->kind == PAGE_POOL)
		sweep_post_pool(sweep, POOL_PAGE_POOL, page->owner, page, pfn, pages);
	else
		post_kernel_page(sweep, page, pfn, pages);
}

static bool is_untyped_unaccepted(struct sweep *sweep, const struct page_info *page, uint64_t pfn)
{
	struct census *census = sweep->census;

	return page->kind == PAGE_LISTED && census->before.unaccepted > 0 &&
	       pfn % largest_block_pages(sweep) == 0 &&
	       page_is_unaccepted(&census->reader, &census->layout, pfn);
}

static void post_block(struct sweep *sweep, const struct page_info *page, uint64_t head,
		       uint64_t pfn, uint64_t pages)
{
	switch (is_untyped_unaccepted(sweep, page, pfn) ? PAGE_UNACCEPTED : page->kind) {
	case PAGE_BUDDY:
	case PAGE_GUARD:
		sweep_post_line(sweep, LINE_FREE_BUDDY, pfn, pages);
		break;
	case PAGE_LISTED:
		sweep_post_line(sweep, LINE_FREE_PERCPU, pfn, pages);
		open_block(sweep, pfn, PERCPU_BLOCK_PAGES_MAX, LINE_FREE_PERCPU, 0);
		break;
	case PAGE_UNACCEPTED:
		sweep_post_line(sweep, LINE_FREE_UNINITIALISED, pfn, pages);
		open_block(sweep, pfn, largest_block_pages(sweep), LINE_FREE_UNINITIALISED, 0);
		break;
	case PAGE_UNREFERENCED:
		for (uint64_t i = 0; i < pages; i++)
			post_unreferenced(sweep, pfn + i);
		break;
	case PAGE_TAIL:
		sweep_post_line(sweep, LINE_UNACCOUNTED_UNREAD, pfn, pages);
		break;
	case PAGE_SLAB:
		sweep_post_pool(sweep, POOL_SLAB, page->owner, page, pfn, pages);
		break;
	case PAGE_LARGE_KMALLOC:
		sweep_post_pool(sweep, POOL_LARGE_KMALLOC, page->memcg_data, page, pfn, pages);
		break;
	case PAGE_TABLE:
		sweep->census->tallies.typed_tables += (int64_t)(pages * PAGE_BYTES);
		post_kernel_page(sweep, page, pfn, pages);
		break;
	case PAGE_TASK_FRAG:
		sweep_post_pool(sweep, POOL_TASK_FRAG, 0, page, pfn, pages);
		break;
	case PAGE_ZSMALLOC:
		sweep_post_pool(sweep, POOL_ZSMALLOC, 0, page, pfn, pages);
		break;
	case PAGE_ZFS_ARC:
		sweep->census->tallies.has_arc = true;
		sweep_post_pool(sweep, POOL_ZFS_ARC, 0, page, pfn, pages);
		break;
	case PAGE_OFFLINE:
		sweep_post_pool(sweep, POOL_BALLOON, 0, page, pfn, pages);
		break;
	case PAGE_POISONED:
		sweep_post_pool(sweep, POOL_POISONED, 0, page, pfn, pages);
		break;
	default:
		sweep_post_mappable(sweep, page, head, pfn, pages);
	}
}

static bool decode(struct sweep *sweep, const uint8_t *struct_pages, uint64_t pfn,
		   struct page_info *page)
{
	if (!struct_pages)
		return false;
	page_decode(&sweep->census->layout, struct_pages,
		    geometry_struct_page(sweep->census->machine->geometry, pfn), page);
	if (pfn % (1ULL << page->order))
		page->order = 0;
	return true;
}

/* We are inside a compound page that formed after we had passed its head. */
static uint64_t find_head(struct sweep *sweep, uint64_t start, uint64_t pfn, struct page_info *page)
{
	for (uint64_t head = pfn & (pfn - 1); head >= start && pfn - head < 1 << PAGE_ORDER_MAX;
	     head &= head - 1) {
		struct page_info found;

		/* The copy at hand may show the head as it was before. */
		if (decode(sweep, memmap_reread(sweep->memmap, head), head, &found) &&
		    pfn - head < 1ULL << found.order) {
			*page = found;
			return head;
		}
		if (!head)
			break;
	}
	return pfn;
}

static bool comes_in_runs(const struct page_info *page)
{
	return !page->order && (page->kind == PAGE_ANON || page->kind == PAGE_FILE ||
				page->kind == PAGE_SHMEM || page->kind == PAGE_RESERVED);
}

/* Free, or of a kind that compaction can move. */
static bool can_make_way(const struct page_info *page)
{
	const unsigned int kinds = 1U << PAGE_BUDDY | 1U << PAGE_GUARD | 1U << PAGE_LISTED |
				   1U << PAGE_UNACCEPTED | 1U << PAGE_UNREFERENCED |
				   1U << PAGE_TAIL | 1U << PAGE_ANON | 1U << PAGE_FILE |
				   1U << PAGE_SHMEM | 1U << PAGE_ZSMALLOC | 1U << PAGE_OFFLINE;

	return kinds >> page->kind & 1;
}

static void sweep_range(struct sweep *sweep, uint64_t start, uint64_t end)
{
	memmap_limit(sweep->memmap, end);
	for (uint64_t pfn = start, pages; pfn < end; pfn += pages) {
		uint64_t head = pfn;
		struct page_info page;

		if (!decode(sweep, memmap_advance(sweep->memmap, pfn), pfn, &page)) {
			pages = MIN(end, (pfn | (UNREAD_PAGES - 1)) + 1) - pfn;
			sweep_post_line(sweep, LINE_UNACCOUNTED_UNREAD, pfn, pages);
			continue;
		}
		if (page.kind == PAGE_TAIL)
			head = find_head(sweep, start, pfn, &page);
		pages = comes_in_runs(&page) ? memmap_count_alike(sweep->memmap, pfn, &page) :
					       MIN(end, head + (1ULL << page.order)) - pfn;
		/* Only if pages have changed since a helper saw them. */
		if (sweep->memmap->take_scan)
			pages = MIN(pages, memmap_room(sweep->memmap, pfn));
		memmap_expect(sweep->memmap, page.order);
		if (!can_make_way(&page))
			huge_blocks_spoil(&sweep->census->huge_blocks, pfn, pages);
		post_block(sweep, &page, head, pfn, pages);
	}
}

struct sweeping {
	struct census *census;
	struct reconciler *reconciler;
	struct memmap_cursor *memmap;
	struct scan_ahead *ahead;
};

static void sweep_ranges(const struct sweeping *sweeping)
{
	struct census *census = sweeping->census;

	ARRAY_FOR_EACH(range, &census->machine->geometry->ram) {
		struct sweep sweep = {
			.census = census,
			.reconciler = sweeping->reconciler,
			.sheet = ledger_sheet(&census->ledger, range->node),
			.node = range->node,
			.memmap = sweeping->memmap,
		};

		sweep_range(&sweep, range->start, deferred_start(census, range));
	}
}

static void sweep_or_help(struct lane *lane, void *context)
{
	const struct sweeping *sweeping = context;

	if (lane != sweeping->census->crew.items) {
		scan_ahead_help(sweeping->ahead, lane);
		return;
	}
	sweeping->memmap->take_scan = scan_ahead_take;
	sweeping->memmap->context = sweeping->ahead;
	sweep_ranges(sweeping);
	scan_ahead_stop(sweeping->ahead);
}

int sweep_pages(struct census *census)
{
	AUTO(scan_ahead_free) struct scan_ahead *ahead = NULL;
	AUTO(reconciler_free) struct reconciler *reconciler = NULL;
	AUTO(memmap_destroy) struct memmap_cursor memmap = { 0 };

	if (memmap_init(&memmap, &census->reader, &census->layout) ||
	    (census->options->owners && reconciler_new(census->options->owners, &reconciler)))
		return -ENOMEM;
	file_table_init(&census->files, budget_spare_bytes(census) / 4);
	census->ledger.pools_max = budget_spare_bytes(census) / 4 / POOL_ENTRY_BYTES;

	ahead = scan_ahead_new(census, &memmap);
	if (ahead)
		crew_run(&census->crew, sweep_or_help,
			 &(struct sweeping){ census, reconciler, &memmap, ahead });
	else
		sweep_ranges(&(struct sweeping){ census, reconciler, &memmap, NULL });
	if (reconciler)
		reconcile_finish(reconciler);
	if (!census->ledger.pools_merged && !census->files.lost_cgroups)
		return 0;
	return snapshot_add_shortage(
		census->snapshot,
		"%s to keep all cgroups' pages apart: some holdings have no cgroup.",
		census_shortage(census));
}
