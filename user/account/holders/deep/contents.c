// SPDX-License-Identifier: MIT
/* Copies kernel memory piece by piece, after asking the struct pages whose it is. */
#include "account/holders/deep/contents.h"

#include <string.h>

#include "account/holders/symbols.h"
#include "base/progress.h"
#include "base/text.h"

#define WORD sizeof(uint64_t)

static bool copy_bytes(struct graph *graph, uint64_t address, void *to, size_t bytes)
{
	struct reader *reader = graph->ctx->reader;
	/* Only the reader knows which pages are poisoned. */
	const bool copied = reader->fragile ? read_bytes(reader, address, to, bytes) :
					      kmem_copy(reader->kmem, address, to, bytes);

	if (progress_is_due())
		progress_show("%s, %s read so far", graph->step, text_size(graph->read_bytes).text);
	graph->read_bytes += (int64_t)bytes;
	return copied;
}

bool page_holds_structures(const struct page_info *page)
{
	/* memacct's own window is lent too. What it last copied would keep leaks alive. */
	return (page->kind == PAGE_KERNEL && !page->lent) || page->kind == PAGE_LARGE_KMALLOC;
}

bool entry_may_have_pointers(const struct entry *entry)
{
	const uint64_t lines = 1ULL << LINE_KERNEL_SLAB | 1ULL << LINE_KERNEL_PERCPU |
			       1ULL << LINE_KERNEL_BPF | 1ULL << LINE_KERNEL_VMALLOC |
			       1ULL << LINE_KERNEL_OTHER | 1ULL << LINE_UNACCOUNTED_UNTYPED;
	const enum holding_kind kind = kind_by_name(entry->holding.kind);

	return lines >> entry->line & 1 || kind == KIND_BLOCK_REQUESTS ||
	       kind == KIND_SOCKET_TABLES || kind == KIND_KVM || kind == KIND_FIXED ||
	       (kind == KIND_VMALLOC && entry->line == LINE_KERNEL_COMPRESSED);
}

void visit_memory(struct graph *graph, uint64_t address, uint64_t bytes, words_visitor visit,
		  void *context)
{
	graph->copied_pages = 0;
	for (uint64_t done = 0, part; done < bytes; done += part) {
		part = MIN(bytes - done, COPY_BYTES);
		if (copy_bytes(graph, address + done, graph->copy, part))
			visit(context, address + done, graph->copy, part / WORD);
		else
			graph->unread_bytes += (int64_t)part;
	}
}

/* Not through the reader's cache, whose copy may be from before the page changed hands. */
static struct page_info look_at_page(struct graph *graph, uint64_t pfn,
				     uint8_t struct_pages[2 * STRUCT_PAGE_BYTES_MAX])
{
	const struct page_layout *layout = &graph->ctx->census->layout;
	const struct reader *reader = graph->ctx->reader;
	const uint64_t address = geometry_struct_page(reader->geometry, pfn);
	struct page_info page;

	/* No compound page starts at an odd PFN, where the next struct page may not exist. */
	memset(struct_pages, 0, 2 * (size_t)STRUCT_PAGE_BYTES_MAX);
	kmem_copy(reader->kmem, address, struct_pages, (2 - pfn % 2) * layout->struct_page_bytes);
	page_decode(layout, struct_pages, address, &page);
	return page;
}

static bool is_reserved(const struct page_info *page)
{
	return page->kind == PAGE_RESERVED;
}

static void visit_pages(struct graph *graph, uint64_t start, uint64_t end,
			bool (*is_wanted)(const struct page_info *page), words_visitor visit,
			void *context)
{
	struct holder_context *ctx = graph->ctx;

	for (uint64_t at = roundup(start, WORD), next, pfn; at < end; at = next) {
		struct page_info page;

		next = MIN(end, (at | (PAGE_BYTES - 1)) + 1);
		if (!next || !reader_pfn(ctx->reader, at, &pfn))
			return;
		page_find_head(ctx->reader, &ctx->census->layout, pfn, &page);
		if (is_wanted(&page))
			visit_memory(graph, at, next - at, visit, context);
	}
}

void visit_mapped(struct graph *graph, uint64_t start, uint64_t end, words_visitor visit,
		  void *context)
{
	visit_pages(graph, start, end, page_holds_structures, visit, context);
}

void visit_reserved(struct graph *graph, uint64_t start, uint64_t end, words_visitor visit,
		    void *context)
{
	visit_pages(graph, start, end, is_reserved, visit, context);
}

void visit_image(struct graph *graph, words_visitor visit, void *context)
{
	struct holder_context *ctx = graph->ctx;
	const struct geometry *geometry = ctx->reader->geometry;
	const int64_t unread = graph->unread_bytes;
	uint64_t pfn;

	if (!reader_pfn(ctx->reader, variable_address(ctx, "_etext"), &pfn))
		pfn = 0;
	/* The holes in it have gone to the page allocator. */
	visit_reserved(graph, geometry_direct(geometry, MAX(pfn, geometry->image.start)),
		       geometry_direct(geometry, geometry->image.end), visit, context);
	/* Some of its pages are gaps that were unmapped. */
	graph->unread_bytes = unread;
}

static bool is_unchanged(const struct graph *graph, const struct block *block,
			 const struct page_info *page)
{
	if (block->kind == BLOCK_PAGES)
		return page_holds_structures(page) &&
		       (!page->order || 1U << page->order == block->pages);
	return page->kind == PAGE_SLAB && 1U << page->order == block->pages &&
	       page->owner == ledger_entry(graph->ctx->ledger, block->entry)->key;
}

bool block_open(struct graph *graph, const struct block *block)
{
	uint8_t struct_pages[2 * STRUCT_PAGE_BYTES_MAX];
	struct page_info page;

	graph->copied_pages = 0;
	if (block->kind == BLOCK_AREA || !graph->ctx->census->machine->pause)
		return true;
	page = look_at_page(graph, block_pfn(graph, block), struct_pages);
	return is_unchanged(graph, block, &page);
}

/* A slab's pages are copied when the first object in them is wanted. */
static const uint64_t *slab_words(struct graph *graph, const struct block *slab, uint64_t offset,
				  uint64_t bytes)
{
	const uint64_t first = offset / PAGE_BYTES, end = howmany(offset + bytes, PAGE_BYTES);
	const uint32_t wanted = (1ULL << end) - (1ULL << first);

	if (wanted & ~graph->copied_pages &&
	    !copy_bytes(graph, slab->address + first * PAGE_BYTES,
			graph->copy + first * PAGE_BYTES / WORD, (end - first) * PAGE_BYTES))
		graph->unread_bytes += (int64_t)((end - first) * PAGE_BYTES);
	graph->copied_pages |= wanted;
	return graph->copy + offset / WORD;
}

void visit_object(struct graph *graph, const struct block *block, uint32_t object,
		  words_visitor visit, void *context)
{
	const uint64_t address = object_address(graph, block, object);
	const uint32_t bytes = graph->sources[block->entry].object_bytes;

	if (block->kind == BLOCK_SLAB)
		visit(context, address, slab_words(graph, block, address - block->address, bytes),
		      bytes / WORD);
	else if (block->kind == BLOCK_PAGES)
		visit_memory(graph, address, block->pages * PAGE_BYTES, visit, context);
	else
		visit_mapped(graph, address, address + block->pages * PAGE_BYTES, visit, context);
}

void visit_struct_page(struct graph *graph, const struct block *block, words_visitor visit,
		       void *context)
{
	struct reader *reader = graph->ctx->reader;
	const uint64_t address = geometry_struct_page(reader->geometry, block_pfn(graph, block));
	uint64_t words[STRUCT_PAGE_BYTES_MAX / WORD];

	if (read_bytes(reader, address, words, reader->geometry->struct_page_bytes))
		visit(context, address, words, reader->geometry->struct_page_bytes / WORD);
}

struct free_list {
	const struct block *slab;
	const struct source *source;
	const uint64_t *words;
	uint64_t objects;
	uint64_t link_offset;
	uint64_t secret;
	bool hardened;
};

/* The slot that starts at an address, or `objects`. */
static uint64_t slot_at(const struct free_list *list, uint64_t address)
{
	const uint64_t offset = address - list->slab->address - list->source->padding;

	return offset % list->source->stride ? list->objects :
					       MIN(offset / list->source->stride, list->objects);
}

/* What a slot would lead to if it were free. */
static uint64_t next_free(const struct free_list *list, uint64_t slot)
{
	const uint64_t offset =
		slot * list->source->stride + list->source->padding + list->link_offset;
	const uint64_t word = list->words[offset / WORD];

	return list->hardened ?
		       word ^ list->secret ^ __builtin_bswap64(list->slab->address + offset) :
		       word;
}

/* False unless the list is whole and as long as it should be. */
static bool mark_free_list(const struct free_list *list, uint64_t next, uint64_t length,
			   uint8_t *slots)
{
	for (; next && length; length--) {
		const uint64_t slot = slot_at(list, next);

		if (slot == list->objects || slots[slot] == SLOT_FREE)
			return false;
		slots[slot] = SLOT_FREE;
		next = next_free(list, slot);
	}
	return !next && !length;
}

/* A CPU's own list is not in the slab. Whatever looks like a member of it is in doubt. */
static void doubt_frozen(const struct free_list *list, uint8_t *slots)
{
	for (uint64_t slot = 0; slot < list->objects; slot++)
		if (slots[slot] == SLOT_IN_USE &&
		    (!next_free(list, slot) ||
		     slot_at(list, next_free(list, slot)) < list->objects))
			slots[slot] = SLOT_IN_DOUBT;
}

bool slab_read_slots(struct graph *graph, const struct block *slab, uint8_t slots[SLAB_OBJECTS_MAX])
{
	struct reader *reader = graph->ctx->reader;
	const uint64_t cache = ledger_entry(graph->ctx->ledger, slab->entry)->key;
	const struct source *source = &graph->sources[slab->entry];
	const bool hardened = has_field(reader, "kmem_cache.random");
	struct free_list list = {
		.slab = slab,
		.source = source,
		.objects = slab->pages * PAGE_BYTES / source->stride,
		.link_offset = read_field(reader, cache, "kmem_cache.offset"),
		.secret = hardened ? read_field(reader, cache, "kmem_cache.random") : 0,
		.hardened = hardened,
	};
	uint8_t struct_pages[2 * STRUCT_PAGE_BYTES_MAX];
	const struct page_info page = look_at_page(graph, block_pfn(graph, slab), struct_pages);
	uint64_t first, counters;

	graph->copied_pages = 0;
	if (!is_unchanged(graph, slab, &page))
		return false;
	memcpy(&first,
	       struct_pages +
		       field_offset(reader, "slab.freelist|page.freelist") % STRUCT_PAGE_BYTES_MAX,
	       WORD);
	memcpy(&counters, struct_pages + graph->ctx->census->layout.slab_counters, WORD);
	list.words = slab_words(graph, slab, 0, slab->pages * PAGE_BYTES);
	memset(slots, SLOT_IN_USE, list.objects);
	/* KFENCE's slabs have one object, wherever in the page. */
	if (source->padding + list.link_offset + WORD > source->stride ||
	    (counters >> SLAB_OBJECTS_SHIFT & SLAB_OBJECTS_MASK) != list.objects ||
	    !mark_free_list(&list, first, list.objects - page.slab_objects, slots))
		memset(slots, SLOT_IN_DOUBT, list.objects);
	else if (counters & SLAB_FROZEN)
		doubt_frozen(&list, slots);
	return true;
}
