// SPDX-License-Identifier: MIT
/* Adds up the holdings for which the budget has no row. */
#include "account/holders/sums.h"

#include <inttypes.h>

#include "account/budget.h"
#include "account/holders/files/open_files.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/trim.h"

struct sum_key {
	uint64_t line;
	const char *plural;
	uint64_t holders; /* a hash of their pids; 0 for none */
};

struct sum {
	UT_hash_handle hh;
	struct sum_key key;
	entry_id id;
	int64_t count;
};

struct sums {
	struct sum *table;
	struct ration ration;
	int64_t start_bytes; /* what the rows took before the holders ran */
	ARRAY(entry_id) unused;
	bool lost_holders;
};

struct sums *sums_new(const struct census *census)
{
	struct sums *sums = calloc(1, sizeof(*sums));

	if (sums) {
		sums->ration = budget_ration(census, budget_spare_bytes(census) / 4);
		sums->start_bytes = budget_rows_bytes(census);
	}
	return sums;
}

void sums_free(struct sums **sums)
{
	if (!*sums)
		return;
	HASH_FREE_ALL((*sums)->table);
	ARRAY_FREE(&(*sums)->unused);
	memory_free(sums);
}

static int64_t used_bytes(const struct holder_context *ctx)
{
	return budget_rows_bytes(ctx->census) - ctx->sums->start_bytes +
	       (int64_t)(HASH_COUNT(ctx->sums->table) * sizeof(struct sum));
}

bool sums_admit(struct holder_context *ctx, int64_t bytes)
{
	return ration_admits(&ctx->sums->ration, used_bytes(ctx), bytes);
}

entry_id hold_open(struct holder_context *ctx, enum line line)
{
	entry_id id;

	if (!ctx->sums->unused.count)
		return ledger_open(ctx->ledger, line);
	id = ctx->sums->unused.items[--ctx->sums->unused.count];
	ledger_entry(ctx->ledger, id)->line = line;
	return id;
}

/* The marks of its pages keep the id. That only says that they are claimed, which stays true. */
static void discard(struct holder_context *ctx, entry_id id)
{
	struct entry *entry = ledger_entry(ctx->ledger, id);
	const entry_id slab_part = entry->slab_part;
	entry_id *slot = id ? ARRAY_PUSH(&ctx->sums->unused) : NULL;

	references_free(&entry->holding.references);
	*entry = (struct entry){ .line = entry->line, .holding.cgroup_id = UNKNOWN };
	if (slot)
		*slot = id;
	if (slab_part)
		discard(ctx, slab_part);
}

static int64_t bytes_of(const struct holder_context *ctx, entry_id id)
{
	const struct entry *entry = ledger_entry(ctx->ledger, id);
	int64_t bytes = entry->holding.bytes;

	if (entry->slab_part)
		bytes += holding_of(ctx, entry->slab_part)->bytes;
	for (const struct vmalloc_area *area = entry->areas; area; area = area->next)
		bytes += (int64_t)(area->end - area->start);
	return bytes;
}

static uint64_t hash_holders(const struct references *references)
{
	uint64_t hash = 0;

	ARRAY_FOR_EACH(reference, &references->list) {
		hash = (hash + (uint64_t)reference->pid) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return hash;
}

static struct sum *add_sum(struct holder_context *ctx, struct sum_key key,
			   const struct references *holders)
{
	AUTO(references_free) struct references references = { 0 };
	AUTO(memory_free) struct sum *sum = calloc(1, sizeof(*sum));
	int err = sum ? 0 : -ENOMEM;

	for (size_t i = 0; key.holders && i < holders->list.count && !err; i++)
		err = references_add(&references, holders->list.items[i].pid,
				     holders->list.items[i].via, UNKNOWN);
	if (err || references_pool(&ctx->census->snapshot->reference_pool, &references))
		return NULL;
	sum->key = key;
	sum->id = ledger_open(ctx->ledger, key.line);
	holding_of(ctx, sum->id)->references = references;
	HASH_ADD(hh, ctx->sums->table, key, sizeof(key), sum);
	return HASH_ADDED(sum) ? MOVE(sum) : NULL;
}

/* The last quarter of the room is for large holdings, so from there on new sums name no holders. */
static struct sum *sum_for(struct holder_context *ctx, entry_id id, const char *plural)
{
	const struct references holders = holding_of(ctx, id)->references;
	struct sum_key key = { ledger_entry(ctx->ledger, id)->line, plural,
			       hash_holders(&holders) };
	struct sums *sums = ctx->sums;
	struct sum *sum;

	HASH_FIND(hh, sums->table, &key, sizeof(key), sum);
	if (!sum && key.holders && used_bytes(ctx) > sums->ration.limit_bytes / 4 * 3) {
		key.holders = 0;
		sums->lost_holders = true;
		HASH_FIND(hh, sums->table, &key, sizeof(key), sum);
	}
	return sum ?: add_sum(ctx, key, &holders);
}

/* Both entries are on the same line, so the sheet stays as it is. */
static void add_to_sum(struct holder_context *ctx, entry_id id, struct sum *sum)
{
	const entry_id slab_part = ledger_entry(ctx->ledger, id)->slab_part;

	sum->count++;
	holding_of(ctx, sum->id)->count += holding_of(ctx, id)->count ?: 1;
	holding_of(ctx, sum->id)->bytes += holding_of(ctx, id)->bytes;
	holding_of(ctx, sum->id)->estimated |= holding_of(ctx, id)->estimated;
	for (struct vmalloc_area *area = ledger_entry(ctx->ledger, id)->areas; area;
	     area = area->next)
		area->entry = sum->id;
	if (slab_part) {
		const entry_id sum_slab_part = hold_slab_part(ctx, sum->id);

		holding_of(ctx, sum_slab_part)->bytes += holding_of(ctx, slab_part)->bytes;
	}
}

bool holding_earns_name(struct holder_context *ctx, entry_id id, const struct open_object *openers,
			const char *plural)
{
	struct references *references = &holding_of(ctx, id)->references;
	const int64_t bytes = bytes_of(ctx, id);
	struct sum *sum;

	if (!bytes) {
		discard(ctx, id);
		return false;
	}
	ctx->ledger->exhausted |= references_add_openers(references, ctx, openers) != 0;
	if (sums_admit(ctx, bytes)) {
		if (references_pool(&ctx->census->snapshot->reference_pool, references))
			ctx->ledger->exhausted = true;
		return true;
	}
	references_make_set(references);
	sum = sum_for(ctx, id, plural);
	if (sum)
		add_to_sum(ctx, id, sum);
	else
		ctx->ledger->exhausted = true;
	discard(ctx, id);
	return false;
}

int hold_sums(struct holder_context *ctx)
{
	const struct sums *sums = ctx->sums;

	for (const struct sum *sum = sums->table; sum; sum = sum->hh.next)
		hold_as(ctx, sum->id, KIND_REST,
			names_format(ctx->names, "smaller %s (%" PRId64 " of them)",
				     sum->key.plural, sum->count),
			"%s:%s:%" PRIx64, line_infos[sum->key.line].name, sum->key.plural,
			sum->key.holders);
	if (!sums->ration.refused)
		return 0;
	return snapshot_add_shortage(ctx->census->snapshot,
				     "%s to list all holdings, files and removed cgroups: %" PRId64
				     " of up to %s each are only part of sums%s.",
				     census_shortage(ctx->census), sums->ration.refused,
				     text_size(sums->ration.largest_refused).text,
				     sums->lost_holders ? ", and some of those have no holder" :
							  "");
}
