// SPDX-License-Identifier: MIT
/* Looks up which cache an object lies in, and how large its slot is. */
#include "account/holders/objects/footprint.h"

/* Enough of an object to hold the pointers that most measures follow. */
#define PREFETCH_BYTES 192

static void add_bytes(struct footprint *footprint, entry_id from, double bytes)
{
	size_t i = 0;

	while (i < footprint->count && footprint->sources[i].from != from)
		i++;
	if (i == FOOTPRINT_SOURCES || bytes <= 0)
		return;
	footprint->count = MAX(footprint->count, i + 1);
	footprint->sources[i].from = from;
	footprint->sources[i].bytes += bytes * (footprint->scale ?: 1);
}

/* With its part of the end of a slab, where no further object fits. */
static int64_t slot_bytes(struct reader *reader, uint64_t cache)
{
	const uint64_t shape = read_field(reader, cache, "kmem_cache.oo");

	return (int64_t)((PAGE_BYTES << (shape >> OO_SHIFT) % PAGE_ORDER_MAX) /
			 MAX(shape % (1 << OO_SHIFT), 1));
}

static int64_t allocated_bytes(struct holder_context *ctx, const struct entry *entry,
			       uint64_t address, uint64_t pfn)
{
	const struct vmalloc_area *area;

	if (entry->pool == POOL_SLAB)
		return slot_bytes(ctx->reader, entry->key);
	if (entry->pool == POOL_LARGE_KMALLOC || kind_is(entry->holding.kind, KIND_LARGE_KMALLOC))
		return ledger_block_bytes(ctx->ledger, pfn);
	area = kind_is(entry->holding.kind, KIND_VMALLOC) ? vmalloc_area_at(ctx, address) : NULL;
	return area ? (int64_t)(area->end - area->start - PAGE_BYTES) : 0; /* less its guard */
}

void footprint_add_share(struct footprint *footprint, uint64_t address, double share)
{
	struct holder_context *ctx = footprint->ctx;
	entry_id from;
	uint64_t pfn;

	if (!reader_pfn(ctx->reader, address, &pfn))
		return;
	from = ledger_entry_of(ctx->ledger, pfn);
	add_bytes(footprint, from,
		  share * (double)allocated_bytes(ctx, ledger_entry(ctx->ledger, from), address,
						  pfn));
}

void footprint_add(struct footprint *footprint, uint64_t address)
{
	footprint_add_share(footprint, address, 1);
}

void footprint_add_field(struct footprint *footprint, uint64_t object, const char *path)
{
	footprint_add(footprint, read_field(footprint->ctx->reader, object, path));
}

void footprint_add_optional(struct footprint *footprint, uint64_t object, const char *path)
{
	if (has_field(footprint->ctx->reader, path))
		footprint_add_field(footprint, object, path);
}

void footprint_add_percpu(struct footprint *footprint, uint64_t bytes)
{
	const struct holder_context *ctx = footprint->ctx;

	for (entry_id id = 1; id < ctx->ledger->entries.count; id++) {
		if (kind_is(holding_of(ctx, id)->kind, KIND_PERCPU)) {
			add_bytes(footprint, id,
				  (double)bytes *
					  (double)MAX(ctx->census->before.possible_cpus, 1));
			return;
		}
	}
}

void footprint_add_times(struct footprint *footprint, const struct footprint *each, double times)
{
	for (size_t i = 0; i < each->count; i++)
		add_bytes(footprint, each->sources[i].from, each->sources[i].bytes * times);
}

void footprint_add_dentry(struct footprint *footprint, uint64_t dentry, double share)
{
	struct reader *reader = footprint->ctx->reader;
	const uint64_t name = read_field(reader, dentry, "dentry.d_name.name");

	footprint_add_share(footprint, dentry, share);
	if (name - dentry >= field_bytes(reader, "dentry"))
		footprint_add_share(footprint, name, share);
}

void footprint_add_inode(struct footprint *footprint, uint64_t inode, double share)
{
	struct reader *reader = footprint->ctx->reader;

	footprint_add_share(footprint, inode, share);
	if (has_field(reader, "inode.i_security"))
		footprint_add_share(footprint, read_field(reader, inode, "inode.i_security"),
				    share);
}

void footprint_add_sample(struct footprint *footprint, const struct addresses *sample,
			  int64_t count, object_measure measure)
{
	const double outer = footprint->scale;

	for (size_t i = 0; i < sample->list.count; i++) {
		addresses_prefetch(footprint->ctx->reader, sample, i, PREFETCH_BYTES);
		footprint->scale = (outer ?: 1) * (double)count / (double)sample->list.count;
		measure(footprint, sample->list.items[i]);
	}
	footprint->scale = outer;
}

int64_t footprint_bytes(const struct footprint *footprint)
{
	double bytes = 0;

	for (size_t i = 0; i < footprint->count; i++)
		bytes += footprint->sources[i].bytes;
	return (int64_t)bytes;
}
