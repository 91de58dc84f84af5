// SPDX-License-Identifier: MIT
/* Slab by cache and, from a sample of its objects, by the cgroup that is charged. */
#include <inttypes.h>
#include <string.h>

#include "account/cgroup_name.h"
#include "account/holders/mm/slab_scan.h"
#include "model/allocator.h"

#define SAMPLED_CACHE_BYTES_MIN ((int64_t)4 << 20)
#define SAMPLES_MAX 256

struct sample {
	int64_t slabs_seen;
	struct addresses slabs; /* their struct pages */
};

struct sampling {
	struct holder_context *ctx;
	struct sample *samples; /* by entry */
};

static bool is_large_cache(__attribute__((unused)) void *context, const struct entry *entry)
{
	return entry->pool == POOL_SLAB && entry->holding.bytes >= SAMPLED_CACHE_BYTES_MIN;
}

static int take_sample(void *context, entry_id id, uint64_t pfn, uint64_t pages)
{
	struct sampling *sampling = context;
	const struct entry *entry = ledger_entry(sampling->ctx->ledger, id);
	struct sample *sample = &sampling->samples[id];

	(void)pages;
	if (sample->slabs_seen++ % howmany(entry->blocks, SAMPLES_MAX))
		return 0;
	return addresses_add(&sample->slabs,
			     geometry_struct_page(sampling->ctx->reader->geometry, pfn));
}

/* Replaces each sampled slab with the mem_cgroup of its first object, or 0. */
static void resolve_charges(struct reader *reader, struct addresses *slabs)
{
	for (size_t i = 0; i < slabs->list.count; i++) {
		addresses_prefetch(reader, slabs, i, reader->geometry->struct_page_bytes);
		slabs->list.items[i] = slab_charge_vector(reader, slabs->list.items[i]);
	}
	for (size_t i = 0; i < slabs->list.count; i++) {
		addresses_prefetch(reader, slabs, i, sizeof(uint64_t));
		slabs->list.items[i] = read_field(reader, read_word(reader, slabs->list.items[i]),
						  "obj_cgroup.memcg");
	}
}

/* Whether a holder has taken the objects that this part of the sample stands for. */
static bool is_taken(struct holder_context *ctx, entry_id cache, uint64_t memcg, int64_t bytes)
{
	ARRAY_FOR_EACH(taken, &ctx->taken) {
		if (taken->cache != cache || taken->bytes < bytes / 2 ||
		    strcmp(taken->cgroup,
			   (memcg ? cgroup_name_of_memcg(ctx->census, memcg) : NULL) ?: "/") != 0)
			continue;
		taken->bytes -= bytes;
		return true;
	}
	return false;
}

/* Otherwise what is left of the cache would go to the cgroups of those holders too. */
static void drop_taken(struct holder_context *ctx, entry_id cache, struct addresses *memcgs)
{
	const int64_t each =
		ledger_entry(ctx->ledger, cache)->swept_bytes / (int64_t)MAX(memcgs->list.count, 1);
	size_t kept = 0;

	ARRAY_FOR_EACH(memcg, &memcgs->list)
		if (!is_taken(ctx, cache, *memcg, each))
			memcgs->list.items[kept++] = *memcg;
	memcgs->list.count = kept;
}

static void split_by_cgroup(struct holder_context *ctx, entry_id cache, struct addresses *sampled)
{
	const char *name = holding_of(ctx, cache)->name;
	uint64_t previous = 0;
	entry_id id = 0;
	int64_t share;

	resolve_charges(ctx->reader, sampled);
	drop_taken(ctx, cache, sampled);
	share = holding_of(ctx, cache)->bytes / (int64_t)MAX(sampled->list.count, 1);
	ARRAY_FOR_EACH(memcg, &sampled->list) {
		if (memcg_id(ctx->reader, *memcg) == UNKNOWN)
			continue;
		/* Entries with the same id are merged in the end. */
		if (*memcg != previous) {
			id = ledger_open(ctx->ledger, LINE_KERNEL_SLAB);
			hold_as(ctx, id, KIND_SLAB, name, "%s:%" PRId64, name,
				memcg_id(ctx->reader, *memcg));
			holding_of(ctx, id)->module = holding_of(ctx, cache)->module;
			holding_of(ctx, id)->device = holding_of(ctx, cache)->device;
			holding_charge(ctx->census, holding_of(ctx, id), *memcg);
			previous = *memcg;
		}
		ledger_move(ctx->ledger, cache, id, share);
		holding_of(ctx, id)->estimated = holding_of(ctx, cache)->estimated = true;
	}
}

int hold_slab_caches(struct holder_context *ctx)
{
	size_t count = ctx->ledger->entries.count;
	AUTO(memory_free) struct sample *samples = calloc(count, sizeof(*samples));
	struct sampling sampling = { ctx, samples };
	int err;

	if (!samples)
		return -ENOMEM;
	err = ledger_each_block(ctx->ledger, is_large_cache, take_sample, &sampling);
	for (entry_id id = 1; id < count; id++) {
		const struct entry *entry = ledger_entry(ctx->ledger, id);
		const char *name;

		if (entry->pool != POOL_SLAB)
			continue;
		name = entry->holding.name ?: slab_cache_name(ctx, entry->key);
		name = name ? slab_common_name(ctx->names, name) :
			      "slabs that were being made or freed";
		hold_as(ctx, id, KIND_SLAB, name, "%s", name);
		split_by_cgroup(ctx, id, &samples[id].slabs);
		addresses_free(&samples[id].slabs);
	}
	return err;
}
