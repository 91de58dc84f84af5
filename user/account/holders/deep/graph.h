/* SPDX-License-Identifier: MIT */
/*
 * The allocations that the deep search keeps track of, and the way from a word to the one that it
 * points into. A block is a slab, a run of pages or a vmalloc area. Only a slab has several
 * objects. Objects are numbered, so that each step of the search can keep a table by object.
 */
#pragma once

#include "account/holders/holder.h"

enum block_kind {
	BLOCK_NONE, /* not in the graph */
	BLOCK_PAGES,
	BLOCK_SLAB,
	BLOCK_AREA,
};

/* What the blocks of one entry of the ledger have in common. */
struct source {
	enum block_kind kind;
	uint32_t stride; /* of a slab's objects */
	uint32_t padding;
	uint32_t object_bytes;
};

struct block {
	uint64_t address;
	uint32_t pages;
	entry_id entry;
	uint32_t first;	 /* its first object */
	uint32_t next;	 /* in the queue, counted from 1 */
	uint16_t levels; /* a bit for each distance at which a climb has objects waiting here */
	uint8_t kind;
	bool queued;
};

enum object_flag {
	OBJECT_WAITING = 1,   /* in the queue */
	OBJECT_REACHED = 2,   /* in this pass */
	OBJECT_ADDRESSED = 4, /* in this pass, and not only through its struct page */
	OBJECT_TAIL = 8,      /* a page that was allocated together with the one before it */
	OBJECT_SOUND = 16,    /* in some pass it was reached, free or in doubt: it is no leak */
	OBJECT_FREE = 32,     /* when the climb looked */
	OBJECT_BY_STRUCT_PAGE = 64, /* its chain ends at its struct page */
};

struct graph {
	struct holder_context *ctx;
	struct source *sources; /* by entry */
	size_t source_count;
	ARRAY(struct block) blocks; /* by PFN, and then the areas in their order */
	size_t first_area;
	struct chunk *chunks;
	uint8_t *flags; /* by object */
	size_t object_count;
	uint32_t queue_head, queue_tail;
	uint64_t end_pfn;
	int64_t left_out_bytes; /* of the caches for which the budget has no room */
	int64_t spare_bytes;	/* of the budget, after the tables by object */

	/* See contents.h. */
	uint64_t *copy;
	uint32_t copied_pages;
	const char *step;
	int64_t read_bytes;
	int64_t unread_bytes;
};

/* Where a word points. */
struct target {
	struct block *block;
	uint32_t object;
	uint64_t offset; /* in the object, or in its struct page */
	bool struct_page;
};

/* Returns 0, -ENOMEM, or -ENOSPC if the budget has no room even for the pages. */
int graph_build(struct graph *graph, struct holder_context *ctx);
void graph_destroy(struct graph *graph);

/* NULL if the page is in no block. */
struct block *graph_block_at(const struct graph *graph, uint64_t pfn);

bool graph_find_kernel_word(const struct graph *graph, uint64_t word, struct target *out);

/* Most words are no kernel addresses, and are turned away without a call. */
static inline bool is_kernel_word(uint64_t word)
{
	return word >> 56 == 0xff;
}

static inline bool graph_find(const struct graph *graph, uint64_t word, struct target *out)
{
	return is_kernel_word(word) && graph_find_kernel_word(graph, word, out);
}

static inline uint32_t block_objects(const struct graph *graph, const struct block *block)
{
	const struct block *end = graph->blocks.items + graph->blocks.count;

	return (block + 1 < end ? block[1].first : graph->object_count) - block->first;
}

static inline uint64_t block_pfn(const struct graph *graph, const struct block *block)
{
	return (block->address - graph->ctx->reader->geometry->direct_map) >> PAGE_SHIFT;
}

static inline struct vmalloc_area *block_area(const struct graph *graph, const struct block *block)
{
	return graph->ctx->areas.items + (block - graph->blocks.items - graph->first_area);
}

uint64_t object_address(const struct graph *graph, const struct block *block, uint32_t object);

/* The queue is of blocks, so it takes no memory, and objects that lie together are read at once. */
void graph_enqueue(struct graph *graph, struct block *block, uint32_t object);

typedef void (*object_visitor)(void *context, struct block *block, uint32_t object);

/* Visits the waiting objects, and those that the visitor adds, until there are none. */
void graph_drain(struct graph *graph, object_visitor visit, void *context);
