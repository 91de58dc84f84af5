// SPDX-License-Identifier: MIT
/*
 * A page that was freed after the sweep has no holder to find, and would pass for a pin or a
 * driver's. So what is still unnamed gets a second look.
 */
#include "account/holders/holder.h"
#include "base/clock.h"

/*
 * munmap() and exit() unmap many pages before they free any, and can lose the CPU in between. Only
 * time tells those from pinned ones, so the census waits: 155 ms at most, and for much 1.3 s.
 */
#define WORTH_WAITING_BYTES ((int64_t)4 << 20)
#define WORTH_WAITING_LONG_BYTES ((int64_t)16 << 20)
#define PAUSE_FIRST_NS (5 * NS_PER_MS)
#define PAUSE_LONG_NS (160 * NS_PER_MS)
#define PAUSE_LAST_NS (640 * NS_PER_MS)

struct second_look {
	struct holder_context *ctx;
	entry_id transient;
	bool orphans_only;
	uint64_t frames[PREFETCH_MAX];
	uint64_t struct_pages[PREFETCH_MAX];
	size_t count;
};

static bool is_unmapped(struct holder_context *ctx, uint64_t head, const struct page_info *page)
{
	const struct page_layout *layout = &ctx->census->layout;
	uint8_t struct_pages[2 * STRUCT_PAGE_BYTES_MAX];

	read_bytes(ctx->reader, geometry_struct_page(ctx->reader->geometry, head), struct_pages,
		   (page->order ? 2 : 1) * (size_t)layout->struct_page_bytes);
	return !page_is_mapped(layout, struct_pages) &&
	       (!page->order || folio_mapping(layout, struct_pages) == FOLIO_UNMAPPED ||
		folio_mapping(layout, struct_pages) == FOLIO_MAYBE_MAPPED);
}

static bool has_changed(struct holder_context *ctx, uint64_t pfn)
{
	enum pool pool = ledger_entry(ctx->ledger, ledger_entry_of(ctx->ledger, pfn))->pool;
	struct page_info page;
	uint64_t head = page_find_head(ctx->reader, &ctx->census->layout, pfn, &page);

	if (pool != POOL_ORPHANS)
		return page.kind != PAGE_KERNEL;
	return (page.kind != PAGE_ANON && page.kind != PAGE_ORPHAN) ||
	       !is_unmapped(ctx, head, &page);
}

static void look_at_batch(struct second_look *look)
{
	struct holder_context *ctx = look->ctx;

	reader_prefetch(ctx->reader, look->struct_pages, look->count,
			2 * (size_t)ctx->census->layout.struct_page_bytes);
	for (size_t i = 0; i < look->count; i++)
		if (has_changed(ctx, look->frames[i]))
			ledger_claim(ctx->ledger, look->transient, look->frames[i]);
	look->count = 0;
}

static bool is_doubtful(void *context, const struct entry *entry)
{
	const struct second_look *look = context;

	return entry->pool == POOL_ORPHANS || (!look->orphans_only && entry_is_nameless(entry));
}

static int add_block(void *context, entry_id from, uint64_t pfn, uint64_t pages)
{
	struct second_look *look = context;

	(void)from;
	(void)pages;
	look->frames[look->count] = pfn;
	look->struct_pages[look->count++] = geometry_struct_page(look->ctx->reader->geometry, pfn);
	if (look->count == PREFETCH_MAX)
		look_at_batch(look);
	return 0;
}

static void look_again(struct second_look *look)
{
	reader_forget(look->ctx->reader);
	ledger_each_block(look->ctx->ledger, is_doubtful, add_block, look);
	look_at_batch(look);
}

static int64_t orphan_bytes(const struct ledger *ledger)
{
	int64_t bytes = 0;

	ARRAY_FOR_EACH(entry, &ledger->entries)
		if (entry->pool == POOL_ORPHANS)
			bytes += entry->holding.bytes;
	return bytes;
}

static bool is_worth_waiting(const struct ledger *ledger, int64_t ns)
{
	return ns <= PAUSE_LAST_NS &&
	       orphan_bytes(ledger) >=
		       (ns < PAUSE_LONG_NS ? WORTH_WAITING_BYTES : WORTH_WAITING_LONG_BYTES);
}

int hold_transient(struct holder_context *ctx)
{
	const struct machine *machine = ctx->census->machine;
	struct second_look look = {
		.ctx = ctx,
		.transient = ledger_open(ctx->ledger, LINE_KERNEL_OTHER),
	};

	look_again(&look);
	look.orphans_only = true;
	for (int64_t ns = PAUSE_FIRST_NS; machine->pause && is_worth_waiting(ctx->ledger, ns);
	     ns *= 2) {
		machine->pause(ns);
		ctx->census->snapshot->census.waited_seconds += (double)ns / NS_PER_S;
		look_again(&look);
	}
	hold_as(ctx, look.transient, KIND_TRANSIENT,
		"pages that were freed or put to other use during the census", "all");
	/* They came from any cgroup, and the first one's would stand for all. */
	ledger_entry(ctx->ledger, look.transient)->memcg_data = 0;
	return 0;
}
