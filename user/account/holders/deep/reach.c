// SPDX-License-Identifier: MIT
/* The roots are all kernel memory that is not in the graph, as it is now. */
#include "account/holders/deep/reach.h"

#include "account/holders/deep/contents.h"
#include "account/holders/symbols.h"
#include "machine/arch.h"

#define WORD sizeof(uint64_t)
#define MEMMAP_PAGES 1024
#define CPUS_MAX 8192
#define STACK_BYTES_MAX ((uint64_t)64 << 10)
#define PERCPU_UNIT_BYTES_MAX ((uint64_t)64 << 20)

#define CMA_AREAS_MAX 256
/* So few pages behind a referenced one are as likely to be leaks, unless that is rare. */
#define SHORT_TAIL_PAGES 8
#define SHORT_TAILS_PAGES_MAX 256

static void mark(struct graph *graph, const struct target *target)
{
	/* A page that the kernel knows only by its struct page holds data, and is not read. */
	const uint8_t flags =
		OBJECT_REACHED | OBJECT_SOUND | (target->struct_page ? 0 : OBJECT_ADDRESSED);

	if (target->block->kind == BLOCK_AREA || (graph->flags[target->object] & flags) == flags)
		return;
	graph->flags[target->object] |= flags;
	graph_enqueue(graph, target->block, target->object);
}

static void mark_words(void *context, uint64_t address, const uint64_t *words, size_t count)
{
	struct graph *graph = context;
	struct target target;

	(void)address;
	for (size_t i = 0; i < count; i++)
		if (graph_find(graph, words[i], &target))
			mark(graph, &target);
}

/* The page tables of IOMMUs and hypervisors lead on by physical addresses, with a valid bit. */
static void mark_words_or_table(void *context, uint64_t address, const uint64_t *words,
				size_t count)
{
	struct graph *graph = context;
	bool is_table = count * WORD == PAGE_BYTES;

	for (size_t i = 0; i < count && is_table; i++)
		is_table = !words[i] || (words[i] & 3 && !is_kernel_word(words[i]));
	if (!is_table)
		mark_words(graph, address, words, count);
	for (size_t i = 0; i < count && is_table; i++) {
		struct block *block =
			graph_block_at(graph, (words[i] & ENTRY_ADDRESS_MASK) >> PAGE_SHIFT);

		if (block && block->kind == BLOCK_PAGES)
			mark(graph, &(struct target){ .block = block, .object = block->first });
	}
}

static void follow(void *context, struct block *block, uint32_t object)
{
	struct graph *graph = context;

	if (block->kind == BLOCK_PAGES)
		visit_struct_page(graph, block, mark_words, graph);
	if (graph->flags[object] & OBJECT_ADDRESSED)
		visit_object(graph, block, object,
			     block->kind == BLOCK_PAGES ? mark_words_or_table : mark_words, graph);
}

/* Without its free objects, which still have their old pointers. */
static void mark_from_slab(struct graph *graph, const struct page_info *page, uint64_t pfn)
{
	struct ledger *ledger = graph->ctx->ledger;
	const struct block slab = {
		.address = geometry_direct(ledger->geometry, pfn),
		.pages = 1U << page->order,
		.entry = ledger_entry_of(ledger, pfn),
		.kind = BLOCK_SLAB,
	};
	const uint32_t stride =
		slab.entry < graph->source_count ? graph->sources[slab.entry].stride : 0;
	const uint64_t bytes = slab.pages * PAGE_BYTES;
	uint8_t slots[SLAB_OBJECTS_MAX];

	if (!stride || bytes > COPY_BYTES || !slab_read_slots(graph, &slab, slots)) {
		visit_memory(graph, slab.address, bytes, mark_words, graph);
		return;
	}
	for (uint32_t slot = 0; slot < bytes / stride; slot++)
		if (slots[slot] != SLOT_FREE)
			visit_object(graph, &slab, slot, mark_words, graph);
}

static void mark_from_page(struct graph *graph, const struct page_info *page, uint64_t pfn,
			   const uint64_t *struct_page)
{
	struct ledger *ledger = graph->ctx->ledger;
	const struct page_layout *layout = &graph->ctx->census->layout;
	const struct block *block = graph_block_at(graph, pfn);
	const struct entry *entry = ledger_entry(ledger, ledger_entry_of(ledger, pfn));
	const uint64_t address = geometry_direct(ledger->geometry, pfn);
	uint64_t pages = 1ULL << page->order;

	if (page->kind == PAGE_SLAB) {
		mark_words(graph, 0, &page->memcg_data, 1);
		/* The only object of a slab may be KFENCE's, which lies across the slots. */
		if (!block || block->address != address || entry->key != page->owner ||
		    block->pages != pages || page->slab_objects == 1)
			mark_from_slab(graph, page, pfn);
		return;
	}
	if (page->kind == PAGE_LISTED || page->kind == PAGE_UNREFERENCED ||
	    page->kind == PAGE_BUDDY || page->kind == PAGE_TAIL ||
	    (block && block->kind == BLOCK_PAGES && page_holds_structures(page)))
		return;
	mark_words(graph, 0, struct_page, layout->struct_page_bytes / WORD);
	if (!page_holds_structures(page) || !entry_may_have_pointers(entry))
		return;
	/* The sweep knows where a block ends that is not compound. */
	if (!page->order && entry->holding.kind)
		pages = ledger_block_bytes(ledger, pfn) >> PAGE_SHIFT;
	visit_memory(graph, address, pages * PAGE_BYTES, mark_words, graph);
}

static void mark_from_range(struct graph *graph, uint64_t pfn, uint64_t end, uint8_t *memmap)
{
	const struct page_layout *layout = &graph->ctx->census->layout;
	const struct reader *reader = graph->ctx->reader;

	while (pfn < end) {
		const uint64_t first = pfn, last = MIN(end, (pfn | (MEMMAP_PAGES - 1)) + 1);
		const uint64_t address = geometry_struct_page(reader->geometry, first);

		if (!kmem_copy(reader->kmem, address, memmap,
			       (last - first) * layout->struct_page_bytes)) {
			graph->unread_bytes += (int64_t)((last - first) * PAGE_BYTES);
			pfn = last;
		}
		while (pfn < last) {
			const uint64_t offset = (pfn - first) * layout->struct_page_bytes;
			struct page_info page;

			page_decode(layout, memmap + offset, address + offset, &page);
			if (pfn % (1ULL << page.order) || pfn + (1ULL << page.order) > end)
				page.order = 0;
			mark_from_page(graph, &page, pfn, (const void *)(memmap + offset));
			pfn += 1ULL << page.order;
		}
	}
}

static int mark_from_ram(struct graph *graph)
{
	const struct census *census = graph->ctx->census;
	AUTO(memory_free) uint8_t *memmap = calloc(MEMMAP_PAGES + 1, STRUCT_PAGE_BYTES_MAX);

	if (!memmap)
		return -ENOMEM;
	ARRAY_FOR_EACH(range, &census->machine->geometry->ram)
		mark_from_range(graph, range->start, deferred_start(census, range), memmap);
	return 0;
}

/* The first chunk of per-CPU memory is a boot reservation, which nothing else tells apart. */
static int mark_from_percpu(struct graph *graph)
{
	struct holder_context *ctx = graph->ctx;
	const uint64_t base = variable_word(ctx, "pcpu_base_addr");
	const uint64_t offsets = variable_word(ctx, "pcpu_unit_offsets");
	const uint64_t bytes = MIN(variable_int(ctx, "pcpu_unit_size"), PERCPU_UNIT_BYTES_MAX);
	const uint32_t cpus = MIN(variable_int(ctx, "pcpu_nr_units"), CPUS_MAX);
	const int64_t possible = ctx->census->after.possible_cpus;

	if (!base || !offsets || !bytes || !cpus)
		return -ENOENT;
	for (uint32_t cpu = 0; cpu < (possible > 0 ? MIN(possible, cpus) : cpus); cpu++) {
		const uint64_t start = base + read_slot(ctx->reader, offsets, cpu);

		visit_reserved(graph, start, start + bytes, mark_words, graph);
	}
	return 0;
}

/* Only the frames in use: below them lies all that the thread has ever touched. */
static void mark_from_stacks(struct graph *graph)
{
	struct reader *reader = graph->ctx->reader;

	ARRAY_FOR_EACH(task, &graph->ctx->census->machine->tasks->list) {
		const struct vmalloc_area *area = vmalloc_area_at(graph->ctx, task->stack);
		const uint64_t top =
			read_field(reader, task->address,
				   "task_struct.thread.sp|task_struct.thread.cpu_context.sp");

		if (area && top >= area->start && area->end - top < STACK_BYTES_MAX)
			visit_mapped(graph, top, area->end, mark_words, graph);
	}
}

/* They are boot reservations too, and have the only pointers to some tables. */
static void mark_from_nodes(struct graph *graph)
{
	struct census *census = graph->ctx->census;

	ARRAY_FOR_EACH(node, &census->snapshot->nodes) {
		const uint64_t start = census_find_node(census, node->id);

		if (start)
			visit_reserved(graph, start,
				       start + field_bytes(&census->reader, "pglist_data"),
				       mark_words, graph);
	}
}

/* How many of the following blocks can be the rest of one from alloc_pages_exact(). */
static uint64_t count_tails(const struct graph *graph, const struct block *head)
{
	const struct block *end = graph->blocks.items + graph->first_area;
	const uint64_t pfn = block_pfn(graph, head),
		       order_max = graph->ctx->census->layout.buddy_order_max;
	const uint64_t alignment = MIN(pfn & -pfn, 1ULL << order_max);
	uint64_t tails = 0;

	if (head->kind != BLOCK_PAGES || head->pages != 1 ||
	    (graph->flags[head->first] & (OBJECT_ADDRESSED | OBJECT_TAIL)) != OBJECT_ADDRESSED)
		return 0;
	for (const struct block *next = head + 1;
	     next < end && tails + 1 < alignment &&
	     next->address == next[-1].address + PAGE_BYTES && next->entry == head->entry &&
	     next->pages == 1 && !(graph->flags[next->first] & OBJECT_REACHED);
	     next++)
		tails++;
	return tails;
}

/* A block from CMA can have any size and place, so each page there is taken to continue one. */
static void mark_cma_range(struct graph *graph, uint64_t range)
{
	struct reader *reader = graph->ctx->reader;
	const uint64_t start = read_field(reader, range, "cma_memrange.base_pfn|cma.base_pfn");
	const uint64_t pages = read_field(reader, range, "cma_memrange.count|cma.count");

	for (uint64_t pfn = start; pfn < MIN(start + pages, graph->end_pfn); pfn++) {
		const struct block *block = graph_block_at(graph, pfn);

		if (block && !(graph->flags[block->first] & OBJECT_REACHED))
			graph->flags[block->first] |=
				OBJECT_SOUND | (graph_block_at(graph, pfn - 1) ? OBJECT_TAIL : 0);
	}
}

static void mark_cma(struct graph *graph)
{
	struct reader *reader = graph->ctx->reader;
	const uint64_t areas = variable_address(graph->ctx, "cma_areas");
	const uint32_t count = areas ? variable_int(graph->ctx, "cma_area_count") : 0;

	for (uint32_t i = 0; i < MIN(count, CMA_AREAS_MAX); i++) {
		const uint64_t area = areas + i * field_bytes(reader, "cma");

		if (!has_field(reader, "cma.ranges")) {
			mark_cma_range(graph, area);
			continue;
		}
		for (uint64_t at = 0; at < field_bytes(reader, "cma.ranges");
		     at += MAX(field_bytes(reader, "cma_memrange"), 1))
			mark_cma_range(graph, field_address(reader, area, "cma.ranges") + at);
	}
}

/* Returns whether there were any. */
static bool mark_tails(struct graph *graph)
{
	uint64_t short_pages = 0;
	bool any = false;

	ARRAY_FOR_EACH(block, &graph->blocks) {
		const uint64_t tails = count_tails(graph, block);

		short_pages += tails < SHORT_TAIL_PAGES ? tails : 0;
	}
	ARRAY_FOR_EACH(block, &graph->blocks) {
		const uint64_t tails = count_tails(graph, block);

		if (tails < SHORT_TAIL_PAGES && short_pages > SHORT_TAILS_PAGES_MAX)
			continue;
		for (struct block *tail = block + 1; tail <= block + tails; tail++) {
			mark(graph, &(struct target){ .block = tail, .object = tail->first });
			graph->flags[tail->first] |= OBJECT_TAIL;
			any = true;
		}
	}
	return any;
}

static bool has_suspects(const struct graph *graph, const struct block *block)
{
	const uint32_t objects = block_objects(graph, block);

	for (uint32_t i = 0; i < objects; i++)
		if (!(graph->flags[block->first + i] & OBJECT_SOUND))
			return true;
	return false;
}

/* Clears what is free by now, and returns the size of the rest. */
static int64_t clear_free(struct graph *graph, const struct block *block)
{
	const bool is_slab = block->kind == BLOCK_SLAB;
	uint8_t slots[SLAB_OBJECTS_MAX];
	const bool exists = is_slab ? slab_read_slots(graph, block, slots) :
				      block->kind == BLOCK_PAGES && block_open(graph, block);
	int64_t bytes = 0;

	for (uint32_t i = 0; i < block_objects(graph, block); i++) {
		uint8_t *flags = &graph->flags[block->first + i];

		if (!exists || (is_slab && slots[i] != SLOT_IN_USE))
			*flags |= OBJECT_SOUND;
		if (!(*flags & OBJECT_SOUND))
			bytes += is_slab ? graph->sources[block->entry].stride :
					   (int64_t)(block->pages * PAGE_BYTES);
	}
	return bytes;
}

int reach_mark(struct graph *graph, int64_t *suspect_bytes)
{
	int err;

	reader_forget(graph->ctx->reader);
	for (size_t object = 0; object < graph->object_count; object++)
		graph->flags[object] &= ~(OBJECT_REACHED | OBJECT_ADDRESSED | OBJECT_TAIL);
	err = mark_from_percpu(graph) ?: mark_from_ram(graph);
	if (err)
		return err;
	visit_image(graph, mark_words, graph);
	mark_from_stacks(graph);
	mark_from_nodes(graph);
	graph_drain(graph, follow, graph);
	/* A table's tail can lead to other such blocks. */
	for (int round = 0; round < 3 && mark_tails(graph); round++)
		graph_drain(graph, follow, graph);
	mark_cma(graph);

	*suspect_bytes = 0;
	ARRAY_FOR_EACH(block, &graph->blocks)
		if (has_suspects(graph, block))
			*suspect_bytes += clear_free(graph, block);
	return 0;
}
