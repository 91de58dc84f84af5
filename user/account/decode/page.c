// SPDX-License-Identifier: MIT
/* Tells from a struct page what its page is. This runs for every page in use. */
#include "account/decode/page.h"

#include <string.h>

#include "machine/arch.h"

static inline uint64_t word_at(const uint8_t *struct_page, uint32_t offset)
{
	uint64_t word;

	memcpy(&word, struct_page + offset, sizeof(word));
	return word;
}

static inline int32_t counter_at(const uint8_t *struct_page, uint32_t offset)
{
	int32_t counter;

	memcpy(&counter, struct_page + offset, sizeof(counter));
	return counter;
}

static enum page_kind typed_kind(const struct page_layout *layout, int32_t type)
{
	enum page_kind kind = 0;

	while (kind < PAGE_TYPED_KINDS &&
	       ((uint32_t)type & layout->types[kind].mask) != layout->types[kind].value)
		kind++;
	return kind == PAGE_TYPED_KINDS ? PAGE_KERNEL : kind;
}

static bool is_hugetlb_without_type(const struct page_layout *layout, const uint8_t *struct_pages)
{
	return (layout->destructor &&
		struct_pages[layout->destructor] == layout->hugetlb_destructor) ||
	       (word_at(struct_pages, layout->struct_page_bytes) & layout->flags.hugetlb);
}

/* Leaving a list poisons the links, and a page that was never on one points at itself. */
static bool is_listed(const struct page_layout *layout, const uint8_t *struct_page,
		      uint64_t address)
{
	uint64_t next = word_at(struct_page, layout->link);
	uint64_t previous = word_at(struct_page, layout->link + sizeof(next));

	return next >= arch_kernel_start(TABLE_LEVELS_MAX) &&
	       previous >= arch_kernel_start(TABLE_LEVELS_MAX) && next != address + layout->link;
}

static enum page_kind kind_in_use(const struct page_layout *layout, const uint8_t *struct_page,
				  uint64_t flags, struct page_info *page)
{
	uint64_t mapping = word_at(struct_page, layout->mapping);
	bool charged_as_user = page->memcg_data && !(page->memcg_data & MEMCG_DATA_FLAGS);

	if ((flags & (layout->flags.lru | layout->flags.swap_backed)) || charged_as_user ||
	    (mapping && !(mapping & PAGE_MAPPING_FLAGS) && (flags & layout->flags.uptodate))) {
		bool swap_backed = flags & layout->flags.swap_backed;

		page->dirty = flags & layout->flags.dirty;
		page->swap_cached = swap_backed && (flags & layout->flags.swap_cache);
		page->locked = flags & layout->flags.locked;
		page->lazy_free = (mapping & PAGE_MAPPING_ANON) && !swap_backed;
		if (mapping & PAGE_MAPPING_ANON)
			return PAGE_ANON;
		if (!mapping)
			return PAGE_ORPHAN;
		return swap_backed ? PAGE_SHMEM : PAGE_FILE;
	}
	if (layout->pool &&
	    (word_at(struct_page, layout->link) & PP_SIGNATURE_MASK) == PP_SIGNATURE) {
		page->owner = word_at(struct_page, layout->pool);
		return PAGE_POOL;
	}
	if (word_at(struct_page, layout->private) == ABD_FILE_CACHE_PAGE)
		return PAGE_ZFS_ARC;
	page->lent = page_is_mapped(layout, struct_page);
	return (mapping & PAGE_MAPPING_FLAGS) == PAGE_MAPPING_MOVABLE ? PAGE_ZSMALLOC : PAGE_KERNEL;
}

void page_decode(const struct page_layout *layout, const uint8_t *struct_pages, uint64_t address,
		 struct page_info *out)
{
	uint64_t flags = word_at(struct_pages, 0), order = 0;
	int32_t type = counter_at(struct_pages, layout->type);
	enum page_kind kind = type < SMALLEST_MAPCOUNT ? typed_kind(layout, type) : PAGE_KERNEL;

	*out = (struct page_info){
		.owner = word_at(struct_pages, layout->mapping) & ~PAGE_MAPPING_FLAGS,
		.memcg_data = layout->memcg_data ? word_at(struct_pages, layout->memcg_data) : 0,
	};
	if (type < SMALLEST_MAPCOUNT && layout->charged_type.mask &&
	    ((uint32_t)type & layout->charged_type.mask) == layout->charged_type.value &&
	    out->memcg_data)
		out->memcg_data |= MEMCG_DATA_KMEM;
	if (flags & layout->flags.head) {
		order = struct_pages[layout->order];
		if (is_hugetlb_without_type(layout, struct_pages))
			kind = PAGE_HUGETLB;
	}

	/* Before the tail bit: SLAB and zsmalloc of old keep other things in that word. */
	if (kind == PAGE_SLAB || (flags & layout->flags.slab)) {
		kind = PAGE_SLAB;
		out->owner = word_at(struct_pages, layout->slab_cache);
		if (layout->slab_counters)
			out->slab_objects =
				word_at(struct_pages, layout->slab_counters) & SLAB_INUSE_MASK;
	} else if (kind == PAGE_BUDDY) {
		order = word_at(struct_pages, layout->private);
		if (order > layout->buddy_order_max)
			order = 0;
	} else if (kind != PAGE_KERNEL) {
		/* The type says it all. */
	} else if (word_at(struct_pages, layout->link) & 1) {
		kind = PAGE_TAIL;
	} else if (flags & layout->flags.reserved) {
		kind = PAGE_RESERVED;
	} else if (!counter_at(struct_pages, layout->refcount) && !out->owner) {
		kind = is_listed(layout, struct_pages, address) ? PAGE_LISTED : PAGE_UNREFERENCED;
	} else {
		kind = kind_in_use(layout, struct_pages, flags, out);
	}
	out->order = order <= PAGE_ORDER_MAX ? order : 0;
	out->kind = (flags & layout->flags.poisoned) && !out->order ? PAGE_POISONED : kind;
}

/* The flags that bear on what the census makes of a single page. */
static uint64_t telling_flags(const struct page_layout *layout, bool anon)
{
	return layout->flags.head | layout->flags.lru | layout->flags.reserved |
	       layout->flags.swap_backed | layout->flags.poisoned | layout->flags.slab |
	       layout->flags.locked | (anon ? 0 : layout->flags.dirty | layout->flags.uptodate);
}

bool page_scan_rules(const struct page_layout *layout, struct scan_request *out)
{
	const uint32_t word = sizeof(uint64_t);

	if (layout->struct_page_bytes != SCAN_WORDS * word ||
	    layout->mapping != SCAN_MAPPING * word || layout->private != SCAN_PRIVATE * word ||
	    layout->type != SCAN_TYPE * word || layout->memcg_data != SCAN_CHARGE * word)
		return false;
	*out = (struct scan_request){
		.head_flag = layout->flags.head,
		/* No tail has these, which spares the scan a look at the link. */
		.run_flags = layout->flags.lru | layout->flags.reserved,
		.anon_flags = telling_flags(layout, true),
		.other_flags = telling_flags(layout, false),
		.buddy_mask = layout->types[PAGE_BUDDY].mask,
		.buddy_type = layout->types[PAGE_BUDDY].value,
		.order_byte = layout->order,
		.buddy_order_max = layout->buddy_order_max,
	};
	return true;
}

uint64_t page_count_alike(const struct page_layout *layout, const uint8_t *struct_pages,
			  const struct page_info *first, uint64_t count)
{
	/* Whose a mapped anonymous page is, its mark says. */
	const bool anon = first->kind == PAGE_ANON;
	const uint64_t flag_mask = telling_flags(layout, anon);
	const uint64_t mapping_mask = anon ? PAGE_MAPPING_ANON : ~0ULL;
	const uint64_t flags = word_at(struct_pages, 0) & flag_mask;
	const uint64_t mapping = word_at(struct_pages, layout->mapping) & mapping_mask;
	const bool mapped = page_is_mapped(layout, struct_pages);
	const bool same_charge = !anon && layout->memcg_data;
	uint64_t alike = 1;

	if (anon && !mapped)
		return 1;
	for (; alike < count; alike++) {
		const uint8_t *next = struct_pages + alike * layout->struct_page_bytes;
		int32_t mapcount = counter_at(next, layout->type);

		if ((word_at(next, 0) & flag_mask) != flags || (word_at(next, layout->link) & 1) ||
		    (word_at(next, layout->mapping) & mapping_mask) != mapping ||
		    (mapped ? mapcount < 0 : mapcount != -1) ||
		    (same_charge && word_at(next, layout->memcg_data) != first->memcg_data))
			break;
	}
	return alike;
}

bool page_is_mapped(const struct page_layout *layout, const uint8_t *struct_page)
{
	return counter_at(struct_page, layout->type) >= 0;
}

enum folio_mapping folio_mapping(const struct page_layout *layout, const uint8_t *struct_pages)
{
	if (counter_at(struct_pages, layout->entire_mapcount) >= 0)
		return FOLIO_MAPPED_WHOLE;
	if (!layout->large_mapcount)
		return FOLIO_MAYBE_MAPPED;
	return counter_at(struct_pages, layout->large_mapcount) >= 0 ? FOLIO_MAPPED_SOMEWHERE :
								       FOLIO_UNMAPPED;
}

static enum page_kind kind_at(struct reader *reader, const struct page_layout *layout, uint64_t pfn)
{
	const uint64_t address = geometry_struct_page(reader->geometry, pfn);
	uint8_t struct_pages[2 * STRUCT_PAGE_BYTES_MAX] = { 0 };
	struct page_info page;

	read_bytes(reader, address, struct_pages, layout->struct_page_bytes);
	page_decode(layout, struct_pages, address, &page);
	return page.kind;
}

/*
 * Only the block's first page is typed, and only from Linux 6.12. Before, that page is merely on a
 * list, like the first of a per-CPU block; but no per-CPU block reaches into the second huge page.
 */
bool page_is_unaccepted(struct reader *reader, const struct page_layout *layout, uint64_t pfn)
{
	const uint64_t first = pfn >> layout->buddy_order_max << layout->buddy_order_max;
	const enum page_kind kind = kind_at(reader, layout, first);

	if (layout->types[PAGE_UNACCEPTED].mask)
		return kind == PAGE_UNACCEPTED;
	return kind == PAGE_LISTED &&
	       kind_at(reader, layout, first + PERCPU_BLOCK_PAGES_MAX) == PAGE_UNREFERENCED &&
	       kind_at(reader, layout, first + PERCPU_BLOCK_PAGES_MAX - 1) == PAGE_UNREFERENCED;
}

uint64_t page_find_head(struct reader *reader, const struct page_layout *layout, uint64_t pfn,
			struct page_info *out)
{
	uint8_t struct_pages[2 * STRUCT_PAGE_BYTES_MAX] = { 0 };
	uint32_t bytes = layout->struct_page_bytes;

	for (uint64_t head = pfn; pfn - head < 1ULL << PAGE_ORDER_MAX; head &= head - 1) {
		uint64_t address = geometry_struct_page(reader->geometry, head);

		/* Apart, since the second may not exist. */
		read_bytes(reader, address, struct_pages, bytes);
		read_bytes(reader, address + bytes, struct_pages + bytes, bytes);
		page_decode(layout, struct_pages, address, out);
		if (out->kind != PAGE_TAIL && pfn - head < 1ULL << out->order)
			return head;
		if (out->kind != PAGE_TAIL || !head)
			break;
	}
	*out = (struct page_info){ .kind = PAGE_TAIL };
	return pfn;
}
