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

static int64_t used_bytes(const struct hunt *hunt)
{
	return budget_rows_bytes(hunt->census) - hunt->sums->start_bytes +
	       (int64_t)(HASH_COUNT(hunt->sums->table) * sizeof(struct sum));
}

bool sums_admit(struct hunt *hunt, int64_t bytes)
{
	return ration_admits(&hunt->sums->ration, used_bytes(hunt), bytes);
}

entry_id hold_open(struct hunt *hunt, enum line line)
{
	entry_id id;

	if (!hunt->sums->unused.count)
		return ledger_open(hunt->ledger, line);
	id = hunt->sums->unused.items[--hunt->sums->unused.count];
	ledger_entry(hunt->ledger, id)->line = line;
	return id;
}

/* The marks of its pages keep the id. That only says that they are claimed, which stays true. */
static void discard(struct hunt *hunt, entry_id id)
{
	struct entry *entry = ledger_entry(hunt->ledger, id);
	const entry_id twin = entry->slab_twin;
	entry_id *slot = id ? ARRAY_PUSH(&hunt->sums->unused) : NULL;

	references_free(&entry->holding.references);
	*entry = (struct entry){ .line = entry->line, .holding.cgroup_id = UNKNOWN };
	if (slot)
		*slot = id;
	if (twin)
		discard(hunt, twin);
}

static int64_t bytes_of(const struct hunt *hunt, entry_id id)
{
	const struct entry *entry = ledger_entry(hunt->ledger, id);
	int64_t bytes = entry->holding.bytes;

	if (entry->slab_twin)
		bytes += holding_of(hunt, entry->slab_twin)->bytes;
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

static struct sum *add_sum(struct hunt *hunt, struct sum_key key, const struct references *holders)
{
	AUTO(references_free) struct references references = { 0 };
	AUTO(memory_free) struct sum *sum = calloc(1, sizeof(*sum));
	int err = sum ? 0 : -ENOMEM;

	for (size_t i = 0; key.holders && i < holders->list.count && !err; i++)
		err = references_add(&references, holders->list.items[i].pid,
				     holders->list.items[i].via, UNKNOWN);
	if (err || references_pool(&hunt->census->snapshot->reference_pool, &references))
		return NULL;
	sum->key = key;
	sum->id = ledger_open(hunt->ledger, key.line);
	holding_of(hunt, sum->id)->references = references;
	HASH_ADD(hh, hunt->sums->table, key, sizeof(key), sum);
	return HASH_ADDED(sum) ? MOVE(sum) : NULL;
}

/* The last quarter of the room is for large holdings, so from there on new sums name no holders. */
static struct sum *sum_for(struct hunt *hunt, entry_id id, const char *plural)
{
	const struct references holders = holding_of(hunt, id)->references;
	struct sum_key key = { ledger_entry(hunt->ledger, id)->line, plural,
			       hash_holders(&holders) };
	struct sums *sums = hunt->sums;
	struct sum *sum;

	HASH_FIND(hh, sums->table, &key, sizeof(key), sum);
	if (!sum && key.holders && used_bytes(hunt) > sums->ration.limit_bytes / 4 * 3) {
		key.holders = 0;
		sums->lost_holders = true;
		HASH_FIND(hh, sums->table, &key, sizeof(key), sum);
	}
	return sum ?: add_sum(hunt, key, &holders);
}

/* Both entries are on the same line, so the sheet stays as it is. */
static void add_to_sum(struct hunt *hunt, entry_id id, struct sum *sum)
{
	const entry_id twin = ledger_entry(hunt->ledger, id)->slab_twin;

	sum->count++;
	holding_of(hunt, sum->id)->bytes += holding_of(hunt, id)->bytes;
	holding_of(hunt, sum->id)->estimated |= holding_of(hunt, id)->estimated;
	for (struct vmalloc_area *area = ledger_entry(hunt->ledger, id)->areas; area;
	     area = area->next)
		area->entry = sum->id;
	if (twin) {
		const entry_id sum_twin = hold_slab_twin(hunt, sum->id);

		holding_of(hunt, sum_twin)->bytes += holding_of(hunt, twin)->bytes;
	}
}

bool holding_earns_name(struct hunt *hunt, entry_id id, const struct open_object *openers,
			const char *plural)
{
	struct references *references = &holding_of(hunt, id)->references;
	const int64_t bytes = bytes_of(hunt, id);
	struct sum *sum;

	if (!bytes) {
		discard(hunt, id);
		return false;
	}
	hunt->ledger->exhausted |= references_add_openers(references, hunt, openers) != 0;
	if (sums_admit(hunt, bytes)) {
		if (references_pool(&hunt->census->snapshot->reference_pool, references))
			hunt->ledger->exhausted = true;
		return true;
	}
	references_make_set(references);
	sum = sum_for(hunt, id, plural);
	if (sum)
		add_to_sum(hunt, id, sum);
	else
		hunt->ledger->exhausted = true;
	discard(hunt, id);
	return false;
}

int hold_sums(struct hunt *hunt)
{
	const struct sums *sums = hunt->sums;

	for (const struct sum *sum = sums->table; sum; sum = sum->hh.next)
		hold_as(hunt, sum->id, TRIM_REST_KIND,
			names_format(hunt->names, "smaller %s (%" PRId64 " of them)",
				     sum->key.plural, sum->count),
			"%s:%s:%" PRIx64, line_infos[sum->key.line].name, sum->key.plural,
			sum->key.holders);
	if (!sums->ration.refused)
		return 0;
	return snapshot_add_shortage(hunt->census->snapshot,
				     "%s to list all holdings, files and removed cgroups: %" PRId64
				     " of up to %s each are only part of sums%s.",
				     census_shortage(hunt->census), sums->ration.refused,
				     text_size(sums->ration.largest_refused).text,
				     sums->lost_holders ? ", and some of those have no holder" :
							  "");
}
