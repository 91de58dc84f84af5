// SPDX-License-Identifier: MIT
/* The allocators' rows that no file of the kernel gives: large kmalloc and per-CPU chunks. */
#include "account/holders/holder.h"

struct chunk_search {
	struct holder_context *ctx;
	struct addresses chunks;
	int64_t pages;
};

static void chunk_search_free(struct chunk_search *search)
{
	addresses_free(&search->chunks);
}

static bool is_large_kmalloc(__attribute__((unused)) void *context, const struct entry *entry)
{
	return entry->line == LINE_KERNEL_SLAB && entry->pool != POOL_SLAB;
}

static int count_block(void *blocks, __attribute__((unused)) entry_id id,
		       __attribute__((unused)) uint64_t pfn, __attribute__((unused)) uint64_t pages)
{
	++*(int64_t *)blocks;
	return 0;
}

/* kmalloc takes what is too large for a cache straight from the page allocator. */
static int add_large_kmalloc(struct holder_context *ctx)
{
	int64_t bytes = ledger_line_bytes(ctx->ledger, LINE_KERNEL_SLAB);
	int64_t blocks = 0;

	ARRAY_FOR_EACH(entry, &ctx->ledger->entries)
		if (entry->pool == POOL_SLAB)
			bytes -= entry->swept_bytes;
	if (bytes <= 0)
		return 0;
	if (census_has_marks(ctx->census))
		ledger_each_block(ctx->ledger, is_large_kmalloc, count_block, &blocks);
	return allocators_add(&ctx->census->snapshot->allocators, ALLOCATOR_SLAB, "large kmalloc",
			      (struct fill){ .reserved = bytes,
					     .committed = bytes,
					     .used = bytes,
					     .blocks = blocks ?: UNKNOWN },
			      UNKNOWN);
}

static bool is_percpu(__attribute__((unused)) void *context, const struct entry *entry)
{
	return entry->line == LINE_KERNEL_PERCPU;
}

/* A page points at its chunk from `private`, or in older kernels from `index`. */
static int note_chunk(void *context, __attribute__((unused)) entry_id id, uint64_t pfn,
		      uint64_t pages)
{
	struct chunk_search *search = context;
	struct reader *reader = search->ctx->reader;
	uint64_t page = geometry_struct_page(reader->geometry, pfn), chunk;

	chunk = read_field(reader, page, "page.private") ?:
			read_field(reader, page, "page.index|page.__folio_index");
	if (chunk < reader->geometry->direct_map)
		return 0;
	search->pages += (int64_t)pages;
	return addresses_add(&search->chunks, chunk);
}

static int add_percpu_chunks(struct holder_context *ctx)
{
	AUTO(chunk_search_free) struct chunk_search search = { .ctx = ctx };
	struct reader *reader = ctx->reader;
	struct fill fill = { .blocks = UNKNOWN };
	int64_t populated = 0, span = 0, free = 0, units;
	int err = ledger_each_block(ctx->ledger, is_percpu, note_chunk, &search);

	addresses_make_set(&search.chunks);
	ARRAY_FOR_EACH(chunk, &search.chunks.list) {
		populated += (int64_t)read_field(reader, *chunk, "pcpu_chunk.nr_populated");
		span += (int64_t)(read_field(reader, *chunk, "pcpu_chunk.nr_pages") * PAGE_BYTES);
		free += (int64_t)read_field(reader, *chunk, "pcpu_chunk.free_bytes");
	}
	if (err || !populated)
		return err;
	/* A chunk describes one CPU's unit, and each possible CPU has a copy. */
	units = (search.pages + populated / 2) / populated;
	fill.reserved = span * units;
	fill.committed = populated * units * (int64_t)PAGE_BYTES;
	fill.used = MIN((span - free) * units, fill.committed);
	fill.unused = fill.committed - fill.used;
	return allocators_add(&ctx->census->snapshot->allocators, ALLOCATOR_PERCPU, "later chunks",
			      fill, UNKNOWN);
}

int hold_allocators(struct holder_context *ctx)
{
	int err;

	if (!ctx->census->options->allocators)
		return 0;
	err = add_large_kmalloc(ctx);
	return err || !census_has_marks(ctx->census) ? err : add_percpu_chunks(ctx);
}
