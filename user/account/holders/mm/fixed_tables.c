// SPDX-License-Identifier: MIT
/* What the kernel allocates once for itself. Only its variables lead to these. */
#include "account/holders/symbols.h"

#define POOL_PAGES_MAX 1024
#define ATOMIC_POOL_BYTES_MAX ((uint64_t)1 << 30)

static entry_id open_fixed(struct holder_context *ctx, const char *key, const char *name)
{
	const entry_id id = ledger_open(ctx->ledger, LINE_KERNEL_OTHER);

	hold_as(ctx, id, KIND_FIXED, name, "%s", key);
	return id;
}

static int claim_ftrace(struct holder_context *ctx)
{
	AUTO(addresses_free) struct addresses pages = { 0 };
	const entry_id id = open_fixed(ctx, "ftrace", "ftrace's records of functions and commands");
	const uint64_t first = variable_word(ctx, "ftrace_pages_start");
	const int err = first ? collect_chain(ctx->reader, first, "ftrace_page.next", &pages) : 0;

	ARRAY_FOR_EACH(page, &pages.list)
		claim_buffer(ctx, id, read_field(ctx->reader, *page, "ftrace_page.records"));
	claim_buffer(ctx, id, variable_word(ctx, "savedcmd"));
	return err;
}

static uint64_t atomic_pool(struct holder_context *ctx, const char *name)
{
	const uint64_t address = variable_address(ctx, name);

	return address && has_field(ctx->reader, "dma_gen_pool.pool") ?
		       read_field(ctx->reader, address, "dma_gen_pool.pool") :
		       variable_word(ctx, name);
}

static int claim_atomic_pools(struct holder_context *ctx)
{
	static const char *const pools[] = { "atomic_pool_dma", "atomic_pool_dma32",
					     "atomic_pool_kernel" };
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses chunks = { 0 };
	const entry_id id = open_fixed(ctx, "atomic_dma", "pools for DMA that cannot wait");
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(pools) && !err; i++) {
		const uint64_t pool = atomic_pool(ctx, pools[i]);

		if (pool)
			err = collect_list(reader, field_address(reader, pool, "gen_pool.chunks"),
					   "gen_pool_chunk.next_chunk", &chunks);
	}
	ARRAY_FOR_EACH(chunk, &chunks.list) {
		const uint64_t pfn =
			read_field(reader, *chunk, "gen_pool_chunk.phys_addr") >> PAGE_SHIFT;
		const uint64_t bytes = read_field(reader, *chunk, "gen_pool_chunk.end_addr") -
				       read_field(reader, *chunk, "gen_pool_chunk.start_addr");

		claim_table(ctx, id, geometry_direct(reader->geometry, pfn),
			    MIN(bytes, ATOMIC_POOL_BYTES_MAX));
	}
	return err;
}

static void claim_hash_table(struct holder_context *ctx, entry_id id, const char *table,
			     const char *mask, uint64_t bucket_bytes)
{
	claim_table(ctx, id, variable_word(ctx, table),
		    ((uint64_t)variable_int(ctx, mask) + 1) * bucket_bytes);
}

static void claim_hash_tables(struct holder_context *ctx)
{
	const entry_id id = open_fixed(ctx, "hash_tables", "hash tables that were sized at boot");

	claim_hash_table(ctx, id, "mount_hashtable", "m_hash_mask", sizeof(uint64_t));
	claim_hash_table(ctx, id, "mountpoint_hashtable", "mp_hash_mask", sizeof(uint64_t));
	/* Its time stamps follow it in the same block. */
	claim_hash_table(ctx, id, "ip_idents", "ip_idents_mask", 2 * sizeof(uint32_t));
	if (has_field(ctx->reader, "token_bucket"))
		claim_hash_table(ctx, id, "token_hash", "token_mask",
				 field_bytes(ctx->reader, "token_bucket"));
	claim_table(ctx, id, variable_word(ctx, "table_perturb"), INET_TABLE_PERTURB_BYTES);
}

static void claim_integrity_pool(struct holder_context *ctx)
{
	const uint64_t pool = variable_address(ctx, "integrity_buf_pool");

	if (pool)
		claim_pages(ctx,
			    open_fixed(ctx, "block_integrity", "reserve for block integrity data"),
			    read_field(ctx->reader, pool, "mempool.elements|mempool_s.elements"),
			    MIN(read_field(ctx->reader, pool, "mempool.curr_nr|mempool_s.curr_nr"),
				POOL_PAGES_MAX));
}

int hold_fixed_tables(struct holder_context *ctx)
{
	/* Without CONFIG_KALLSYMS_ALL, or under kptr_restrict=2, the kernel tells of none. */
	if (!variable_address(ctx, "init_task"))
		return 0;
	claim_page(ctx, open_fixed(ctx, "huge_zero_page", "the huge zero page"),
		   variable_word(ctx, "huge_zero_folio") ?: variable_word(ctx, "huge_zero_page"));
	claim_page(ctx, open_fixed(ctx, "zero_pages", "zeros for direct I/O"),
		   variable_word(ctx, "zero_page"));
	claim_hash_tables(ctx);
	claim_integrity_pool(ctx);
	return claim_ftrace(ctx) ?: claim_atomic_pools(ctx);
}
