// SPDX-License-Identifier: MIT
/* Lists the blocks from the ledger's marks, within the budget. */
#include "account/holders/deep/graph.h"

#include <string.h>

#include "account/budget.h"
#include "account/holders/deep/contents.h"
#include "account/holders/mm/slab_scan.h"

#define CHUNK_PAGES 64
/* Its flags, and its chains to a module and to a device. */
#define OBJECT_STATE_BYTES (sizeof(uint8_t) + 2 * sizeof(uint32_t))

/* Finds a page's block by counting bits. */
struct chunk {
	uint64_t members;
	uint64_t heads;
	uint32_t heads_before;
};

static bool has_nameless_pages(const struct entry *entry)
{
	return entry_is_nameless(entry) || entry->pool == POOL_SITE ||
	       entry->pool == POOL_LARGE_KMALLOC || entry->wants_owner;
}

/* Dentries and inodes are most of a large machine's objects, and their lists keep them all. */
static bool is_file_cache(const char *name)
{
	return strstr(name, "inode") || strcmp(name, "dentry") == 0 ||
	       strcmp(name, "buffer_head") == 0;
}

static struct source describe(struct holder_context *ctx, const struct entry *entry)
{
	struct reader *reader = ctx->reader;
	struct source slab = { .kind = BLOCK_SLAB };

	if (entry->pool != POOL_SLAB)
		return (struct source){ .kind = has_nameless_pages(entry) ? BLOCK_PAGES :
									    BLOCK_NONE };
	slab.stride = read_field(reader, entry->key, "kmem_cache.size");
	slab.padding = read_field(reader, entry->key, "kmem_cache.red_left_pad");
	slab.object_bytes = read_field(reader, entry->key, "kmem_cache.object_size");
	if (!slab.stride || slab.stride % sizeof(uint64_t) || slab.padding % sizeof(uint64_t) ||
	    (uint64_t)slab.padding + slab.object_bytes > slab.stride)
		return (struct source){ .kind = BLOCK_NONE };
	if (is_file_cache(slab_cache_name(ctx, entry->key) ?: ""))
		slab.kind = BLOCK_NONE;
	return slab;
}

static int64_t source_cost(const struct graph *graph, entry_id id)
{
	const struct entry *entry = ledger_entry(graph->ctx->ledger, id);
	const struct source *source = &graph->sources[id];
	const int64_t blocks = entry->blocks ?: entry->holding.bytes / (int64_t)PAGE_BYTES;
	const int64_t objects =
		source->kind == BLOCK_SLAB ? entry->swept_bytes / source->stride : blocks;

	if (source->kind == BLOCK_NONE)
		return 0;
	return 2 * blocks * (int64_t)sizeof(struct block) + objects * (int64_t)OBJECT_STATE_BYTES;
}

/* Leaves out the costliest caches until the rest fits. A quarter stays for the chains. */
static int fit_budget(struct graph *graph, int64_t fixed_bytes)
{
	const int64_t room = budget_spare_bytes(graph->ctx->census) - fixed_bytes;

	for (;;) {
		int64_t total = 0;
		entry_id costliest = 0;

		for (entry_id id = 1; id < graph->source_count; id++) {
			total += source_cost(graph, id);
			if (graph->sources[id].kind == BLOCK_SLAB &&
			    source_cost(graph, id) > source_cost(graph, costliest))
				costliest = id;
		}
		graph->spare_bytes = room - total;
		if (total <= MIN(room / 4 * 3, (int64_t)UINT32_MAX))
			return 0;
		if (!costliest)
			return -ENOSPC;
		graph->sources[costliest].kind = BLOCK_NONE;
		graph->left_out_bytes += ledger_entry(graph->ctx->ledger, costliest)->swept_bytes;
	}
}

/* The page's place among those of the sections that have RAM; false in any other section. */
static bool page_place(const struct graph *graph, uint64_t pfn, uint64_t *place)
{
	const struct marks *marks = &graph->ctx->ledger->marks;

	if (pfn >= graph->end_pfn || !marks->slots[pfn >> SECTION_SHIFT])
		return false;
	*place = marks_at(marks, pfn) - marks->words;
	return true;
}

static int add_block(struct graph *graph, struct block block, uint32_t objects)
{
	struct block *added = ARRAY_PUSH(&graph->blocks);

	if (!added)
		return -ENOMEM;
	*added = block;
	added->first = graph->object_count;
	graph->object_count += objects;
	return 0;
}

static bool is_searched(void *context, const struct entry *entry)
{
	const struct graph *graph = context;

	return graph->sources[entry - graph->ctx->ledger->entries.items].kind != BLOCK_NONE;
}

static int add_pages(void *context, entry_id id, uint64_t pfn, uint64_t pages)
{
	struct graph *graph = context;
	const struct source *source = &graph->sources[id];
	const uint64_t objects =
		source->kind == BLOCK_SLAB ? pages * PAGE_BYTES / source->stride : 1;
	uint64_t place;

	if (!objects || (source->kind == BLOCK_SLAB && pages * PAGE_BYTES > COPY_BYTES))
		return 0;
	for (uint64_t i = 0; i < pages && page_place(graph, pfn + i, &place); i++) {
		struct chunk *chunk = &graph->chunks[place / CHUNK_PAGES];

		if (!chunk->members)
			chunk->heads_before = graph->blocks.count + (i != 0);
		chunk->members |= 1ULL << place % CHUNK_PAGES;
		chunk->heads |= (uint64_t)(i == 0) << place % CHUNK_PAGES;
	}
	return add_block(graph,
			 (struct block){
				 .address = geometry_direct(graph->ctx->reader->geometry, pfn),
				 .pages = pages,
				 .entry = id,
				 .kind = source->kind,
			 },
			 objects);
}

static int add_areas(struct graph *graph)
{
	int err = 0;

	graph->first_area = graph->blocks.count;
	ARRAY_FOR_EACH(area, &graph->ctx->areas) {
		const struct block block = {
			.address = area->start,
			.pages = MIN((area->end - area->start) >> PAGE_SHIFT, UINT32_MAX),
			.entry = area->entry,
			.kind = BLOCK_AREA,
		};

		err = err ?: add_block(graph, block, 1);
	}
	return err;
}

int graph_build(struct graph *graph, struct holder_context *ctx)
{
	struct ledger *ledger = ctx->ledger;
	const size_t chunks = ledger->marks.bytes / sizeof(*ledger->marks.words) / CHUNK_PAGES + 1;
	int err;

	*graph = (struct graph){
		.ctx = ctx,
		.sources = calloc(ledger->entries.count, sizeof(*graph->sources)),
		.source_count = ledger->entries.count,
		.end_pfn = geometry_end_pfn(ctx->reader->geometry),
		.copy = malloc(COPY_BYTES),
	};
	if (!graph->sources || !graph->copy)
		return -ENOMEM;
	for (entry_id id = 1; id < graph->source_count; id++)
		graph->sources[id] = describe(ctx, ledger_entry(ledger, id));
	err = fit_budget(graph, (int64_t)(chunks * sizeof(struct chunk) + 2 * COPY_BYTES +
					  ctx->areas.count * 3 * sizeof(struct block)));
	if (err)
		return err;
	graph->chunks = calloc(chunks, sizeof(*graph->chunks));
	if (!graph->chunks)
		return -ENOMEM;
	err = ledger_each_block(ledger, is_searched, add_pages, graph) ?: add_areas(graph);
	graph->flags = calloc(graph->object_count + 1, sizeof(*graph->flags));
	return graph->flags ? err : -ENOMEM;
}

void graph_destroy(struct graph *graph)
{
	ARRAY_FREE(&graph->blocks);
	free(graph->sources);
	free(graph->chunks);
	free(graph->flags);
	free(graph->copy);
}

struct block *graph_block_at(const struct graph *graph, uint64_t pfn)
{
	const struct chunk *chunk;
	uint64_t place, bit;

	if (!page_place(graph, pfn, &place))
		return NULL;
	chunk = &graph->chunks[place / CHUNK_PAGES];
	bit = 1ULL << place % CHUNK_PAGES;
	if (!(chunk->members & bit))
		return NULL;
	return &graph->blocks.items[chunk->heads_before - 1 +
				    __builtin_popcountll(chunk->heads & (2 * bit - 1))];
}

static bool find_in_block(const struct graph *graph, uint64_t word, struct target *out)
{
	const struct source *source = &graph->sources[out->block->entry];
	uint32_t index;

	out->object = out->block->first;
	out->offset = word - out->block->address;
	if (out->block->kind != BLOCK_SLAB)
		return true;
	index = (uint32_t)out->offset / source->stride;
	out->object += index;
	out->offset -= (uint64_t)index * source->stride + source->padding;
	return index < block_objects(graph, out->block) && out->offset < source->stride;
}

bool graph_find_kernel_word(const struct graph *graph, uint64_t word, struct target *out)
{
	const struct geometry *geometry = graph->ctx->reader->geometry;
	const uint64_t in_memmap = word - geometry->vmemmap;
	const struct vmalloc_area *area;

	out->struct_page = false;
	if ((word - geometry->direct_map) >> PAGE_SHIFT < graph->end_pfn) {
		out->block = graph_block_at(graph, (word - geometry->direct_map) >> PAGE_SHIFT);
		return out->block && find_in_block(graph, word, out);
	}
	if (in_memmap < graph->end_pfn * geometry->struct_page_bytes) {
		out->block = graph_block_at(graph, in_memmap / geometry->struct_page_bytes);
		if (!out->block || out->block->kind != BLOCK_PAGES)
			return false;
		out->object = out->block->first;
		out->offset = in_memmap % geometry->struct_page_bytes;
		out->struct_page = true;
		return true;
	}
	area = vmalloc_area_at(graph->ctx, word);
	if (area)
		out->block =
			&graph->blocks.items[graph->first_area + (area - graph->ctx->areas.items)];
	return area && find_in_block(graph, word, out);
}

uint64_t object_address(const struct graph *graph, const struct block *block, uint32_t object)
{
	const struct source *source = &graph->sources[block->entry];

	if (block->kind != BLOCK_SLAB)
		return block->address;
	return block->address + (uint64_t)(object - block->first) * source->stride +
	       source->padding;
}

void graph_enqueue(struct graph *graph, struct block *block, uint32_t object)
{
	const uint32_t number = block - graph->blocks.items + 1;

	graph->flags[object] |= OBJECT_WAITING;
	if (block->queued)
		return;
	block->queued = true;
	block->next = 0;
	if (graph->queue_head)
		graph->blocks.items[graph->queue_tail - 1].next = number;
	else
		graph->queue_head = number;
	graph->queue_tail = number;
}

static bool visit_waiting(struct graph *graph, struct block *block, bool readable,
			  object_visitor visit, void *context)
{
	const uint32_t end = block->first + block_objects(graph, block);
	bool any = false;

	for (uint32_t object = block->first; object < end; object++) {
		if (!(graph->flags[object] & OBJECT_WAITING))
			continue;
		graph->flags[object] &= ~OBJECT_WAITING;
		any = true;
		if (readable)
			visit(context, block, object);
	}
	return any;
}

void graph_drain(struct graph *graph, object_visitor visit, void *context)
{
	while (graph->queue_head) {
		struct block *block = &graph->blocks.items[graph->queue_head - 1];
		const bool readable = block_open(graph, block);

		/* It stays at the head of the queue while its objects lead to one another. */
		while (visit_waiting(graph, block, readable, visit, context))
			;
		graph->queue_head = block->next;
		block->queued = false;
	}
}
