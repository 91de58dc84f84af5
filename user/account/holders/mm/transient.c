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
	struct hunt *hunt;
	entry_id transient;
	bool orphans_only;
	uint64_t frames[PREFETCH_MAX];
	uint64_t descriptors[PREFETCH_MAX];
	size_t count;
};

static bool is_unmapped(struct hunt *hunt, uint64_t head, const struct page *page)
{
	const struct page_layout *layout = &hunt->census->layout;
	uint8_t descriptors[2 * DESCRIPTOR_BYTES_MAX];

	read_bytes(hunt->reader, geometry_descriptor(hunt->reader->geometry, head), descriptors,
		   (page->order ? 2 : 1) * (size_t)layout->descriptor_bytes);
	return !page_is_mapped(layout, descriptors) &&
	       (!page->order || folio_mapping(layout, descriptors) == FOLIO_UNMAPPED ||
		folio_mapping(layout, descriptors) == FOLIO_MAYBE_MAPPED);
}

static bool has_changed(struct hunt *hunt, uint64_t pfn)
{
	enum pool pool = ledger_entry(hunt->ledger, ledger_entry_of(hunt->ledger, pfn))->pool;
	struct page page;
	uint64_t head = page_find_head(hunt->reader, &hunt->census->layout, pfn, &page);

	if (pool != POOL_ORPHANS)
		return page.kind != PAGE_KERNEL;
	return (page.kind != PAGE_ANON && page.kind != PAGE_ORPHAN) ||
	       !is_unmapped(hunt, head, &page);
}

static void look_at_batch(struct second_look *look)
{
	struct hunt *hunt = look->hunt;

	reader_prefetch(hunt->reader, look->descriptors, look->count,
			2 * (size_t)hunt->census->layout.descriptor_bytes);
	for (size_t i = 0; i < look->count; i++)
		if (has_changed(hunt, look->frames[i]))
			ledger_claim(hunt->ledger, look->transient, look->frames[i]);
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
	look->descriptors[look->count++] = geometry_descriptor(look->hunt->reader->geometry, pfn);
	if (look->count == PREFETCH_MAX)
		look_at_batch(look);
	return 0;
}

static void look_again(struct second_look *look)
{
	reader_forget(look->hunt->reader);
	ledger_each_block(look->hunt->ledger, is_doubtful, add_block, look);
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

int hold_transient(struct hunt *hunt)
{
	const struct machine *machine = hunt->census->machine;
	struct second_look look = {
		.hunt = hunt,
		.transient = ledger_open(hunt->ledger, LINE_KERNEL_OTHER),
	};

	look_again(&look);
	look.orphans_only = true;
	for (int64_t ns = PAUSE_FIRST_NS; machine->pause && is_worth_waiting(hunt->ledger, ns);
	     ns *= 2) {
		machine->pause(ns);
		hunt->census->snapshot->census.waited_seconds += (double)ns / NS_PER_S;
		look_again(&look);
	}
	hold_as(hunt, look.transient, "transient",
		"pages that were freed or put to other use during the census", "all");
	/* They came from any cgroup, and the first one's would stand for all. */
	ledger_entry(hunt->ledger, look.transient)->memcg_data = 0;
	return 0;
}
