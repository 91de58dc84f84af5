// SPDX-License-Identifier: MIT
/* Posts pages to lines and entries, and moves them between entries. */
#include "account/ledger.h"

#include "base/cleanup.h"
#include "base/hash.h"

/* The kernel keeps its own pages together, so a search can skip most chunks of this size. */
#define CHUNK_PAGES 256

static const struct {
	enum line line;
	bool provisional;
	bool mergeable; /* its keys are many, and only say whose the pages are */
} pool_rules[POOL_COUNT] = {
	[POOL_UNTYPED] = { LINE_UNACCOUNTED_UNTYPED, true, false },
	[POOL_RESERVED] = { LINE_KERNEL_BOOT, true, false },
	[POOL_CHARGED] = { LINE_KERNEL_OTHER, true, true },
	[POOL_TRACED] = { LINE_KERNEL_OTHER, true, false },
	[POOL_ORPHANS] = { LINE_KERNEL_PINNED, true, true },
	[POOL_THP_WASTE] = { LINE_KERNEL_THP_WASTE, true, true },
	[POOL_PAGE_POOL] = { LINE_KERNEL_NETWORK, true, false },
	[POOL_TASK_FRAG] = { LINE_KERNEL_NETWORK, true, false },
	[POOL_LARGE_KMALLOC] = { LINE_KERNEL_SLAB, true, true },
	[POOL_SLAB] = { LINE_KERNEL_SLAB, false, false },
	[POOL_KERNEL_TABLES] = { LINE_KERNEL_PAGE_TABLES, false, false },
	[POOL_HUGETLB] = { LINE_KERNEL_HUGETLB_POOL, false, false },
	[POOL_ZSMALLOC] = { LINE_KERNEL_COMPRESSED, false, false },
	[POOL_BALLOON] = { LINE_KERNEL_BALLOON, false, false },
	[POOL_POISONED] = { LINE_KERNEL_OTHER, false, false },
	[POOL_ZFS_ARC] = { LINE_CACHE_FILESYSTEM, false, false },
	[POOL_SITE] = { LINE_KERNEL_OTHER, false, false },
	[POOL_SWAP_CACHE] = { LINE_CACHE_SWAP, false, true },
};

struct pool_key {
	uint64_t pool;
	uint64_t key;
};

struct pool_slot {
	UT_hash_handle hh;
	struct pool_key key;
	entry_id id;
};

int ledger_init(struct ledger *ledger, const struct geometry *geometry, struct snapshot *snapshot,
		const struct marks *marks)
{
	*ledger = (struct ledger){
		.geometry = geometry,
		.snapshot = snapshot,
		.marks = *marks,
		.posted_chunks =
			calloc(geometry_end_pfn(geometry) / CHUNK_PAGES + 1, sizeof(uint64_t)),
	};
	ledger_open(ledger, LINE_UNACCOUNTED_UNTYPED);
	return ledger->exhausted || !ledger->posted_chunks ? -ENOMEM : 0;
}

void ledger_destroy(struct ledger *ledger)
{
	ARRAY_FOR_EACH(entry, &ledger->entries)
		references_free(&entry->holding.references);
	ARRAY_FREE(&ledger->entries);
	HASH_FREE_ALL(ledger->pools);
	memory_free(&ledger->posted_chunks);
}

int64_t ledger_memory_bytes(const struct ledger *ledger)
{
	return marks_resident_bytes(&ledger->marks) +
	       (int64_t)(ledger->entries.count * sizeof(struct entry) +
			 HASH_COUNT(ledger->pools) * sizeof(struct pool_slot));
}

struct sheet *ledger_sheet(const struct ledger *ledger, uint32_t id)
{
	struct node *node = ledger->snapshot->nodes.items;

	while (node->id != id)
		node++;
	return &node->sheet;
}

int64_t ledger_line_bytes(const struct ledger *ledger, enum line line)
{
	int64_t bytes = 0;

	ARRAY_FOR_EACH(node, &ledger->snapshot->nodes)
		bytes += node->sheet.lines[line];
	return bytes;
}

entry_id ledger_open(struct ledger *ledger, enum line line)
{
	struct entry *entry =
		ledger->entries.count < MARK_VALUE_MAX ? ARRAY_PUSH(&ledger->entries) : NULL;

	if (!entry) {
		ledger->exhausted = true;
		return 0;
	}
	entry->line = line;
	entry->holding.cgroup_id = UNKNOWN;
	return ledger->entries.count - 1;
}

static entry_id open_pool(struct ledger *ledger, struct pool_key key)
{
	entry_id id = ledger_open(ledger, pool_rules[key.pool].line);
	struct pool_slot *slot = id ? malloc(sizeof(*slot)) : NULL;

	if (slot) {
		slot->key = key;
		slot->id = id;
		HASH_ADD(hh, ledger->pools, key, sizeof(key), slot);
		if (HASH_ADDED(slot)) {
			ledger_entry(ledger, id)->pool = key.pool;
			ledger_entry(ledger, id)->key = key.key;
			return id;
		}
	}
	free(slot);
	ledger->exhausted = true;
	return 0;
}

entry_id ledger_pool(struct ledger *ledger, enum pool pool, uint64_t key)
{
	struct pool_key wanted = { pool, key };
	entry_id *recent = &ledger->recent[pool];
	struct pool_slot *slot;

	if (*recent && ledger_entry(ledger, *recent)->key == key)
		return *recent;
	HASH_FIND(hh, ledger->pools, &wanted, sizeof(wanted), slot);
	if (!slot && pool_rules[pool].mergeable && key > POOL_KEY_REST && ledger->pools_max &&
	    HASH_COUNT(ledger->pools) >= ledger->pools_max) {
		ledger->pools_merged = true;
		return ledger_pool(ledger, pool, POOL_KEY_REST);
	}
	*recent = slot ? slot->id : open_pool(ledger, wanted);
	return *recent;
}

void ledger_note_charge(struct ledger *ledger, entry_id id, uint64_t memcg_data)
{
	struct entry *entry = ledger_entry(ledger, id);

	if (!pool_rules[entry->pool].mergeable || entry->key != POOL_KEY_REST)
		entry->memcg_data = memcg_data;
}

/* Entries share bits, which only makes a search look at more chunks. */
static uint64_t entry_bit(entry_id id)
{
	return 1ULL << id % 64;
}

static void mark_block(struct ledger *ledger, entry_id id, uint64_t pfn, uint64_t pages,
		       enum mark_tag first)
{
	uint32_t *marks = marks_at(&ledger->marks, pfn);

	if (!marks)
		return;
	ledger->posted_chunks[pfn / CHUNK_PAGES] |= entry_bit(id);
	marks[0] = mark_make(first, id);
	for (uint64_t i = 1; i < pages; i++)
		marks[i] = mark_make(MARK_TAIL, id);
}

void ledger_post(struct ledger *ledger, struct sheet *sheet, entry_id id, uint64_t pfn,
		 uint64_t pages, enum mark_tag first)
{
	struct entry *entry = ledger_entry(ledger, id);
	int64_t bytes = (int64_t)(pages * PAGE_BYTES);

	sheet->lines[entry->line] += bytes;
	entry->holding.bytes += bytes;
	entry->swept_bytes += bytes;
	entry->blocks += first == MARK_HEAD;
	mark_block(ledger, id, pfn, pages, first);
}

entry_id ledger_entry_of(const struct ledger *ledger, uint64_t pfn)
{
	const uint32_t *mark = marks_at(&ledger->marks, pfn);

	return mark && mark_tag(*mark) >= MARK_HEAD ? mark_value(*mark) : 0;
}

bool ledger_is_provisional(const struct ledger *ledger, entry_id id)
{
	return pool_rules[ledger_entry(ledger, id)->pool].provisional;
}

static void transfer(struct sheet *sheet, struct entry *from, struct entry *to, int64_t bytes)
{
	sheet->lines[from->line] -= bytes;
	sheet->lines[to->line] += bytes;
	from->holding.bytes -= bytes;
	to->holding.bytes += bytes;
	if (!to->memcg_data)
		to->memcg_data = from->memcg_data;
}

static uint64_t block_pages(const uint32_t *head, uint64_t most)
{
	uint64_t pages = 1;

	while (pages < most && head[pages] == mark_make(MARK_TAIL, mark_value(*head)))
		pages++;
	return pages;
}

int64_t ledger_block_bytes(const struct ledger *ledger, uint64_t pfn)
{
	const uint64_t most = geometry_range(ledger->geometry, pfn)->end - pfn;

	return (int64_t)(block_pages(marks_at(&ledger->marks, pfn), most) * PAGE_BYTES);
}

bool ledger_claim(struct ledger *ledger, entry_id id, uint64_t pfn)
{
	entry_id from = ledger_entry_of(ledger, pfn);
	const struct ram_range *range;
	const uint32_t *mark;
	uint64_t pages;

	if (!ledger_is_provisional(ledger, from))
		return false;
	range = geometry_range(ledger->geometry, pfn);
	mark = marks_at(&ledger->marks, pfn);
	for (; mark_tag(*mark) == MARK_TAIL && pfn > range->start; pfn--)
		mark--;
	pages = block_pages(mark, range->end - pfn);
	transfer(ledger_sheet(ledger, range->node), ledger_entry(ledger, from),
		 ledger_entry(ledger, id), (int64_t)(pages * PAGE_BYTES));
	mark_block(ledger, id, pfn, pages, MARK_HEAD);
	return true;
}

int64_t ledger_move_on_node(struct ledger *ledger, uint32_t node, entry_id from_id, entry_id to_id,
			    int64_t bytes)
{
	struct entry *from = ledger_entry(ledger, from_id);
	struct sheet *sheet = ledger_sheet(ledger, node);
	int64_t there = MIN(from->holding.bytes, sheet->lines[from->line]);
	int64_t moved = MIN(MAX(bytes, 0), there);

	transfer(sheet, from, ledger_entry(ledger, to_id), moved);
	return moved;
}

int64_t ledger_move(struct ledger *ledger, entry_id from, entry_id to, int64_t bytes)
{
	int64_t moved = 0;

	ARRAY_FOR_EACH(node, &ledger->snapshot->nodes)
		moved += ledger_move_on_node(ledger, node->id, from, to, bytes - moved);
	return moved;
}

void ledger_claim_count(struct ledger *ledger, entry_id id, int64_t bytes)
{
	static const enum pool sources[] = { POOL_UNTYPED, POOL_TRACED, POOL_SITE, POOL_CHARGED };
	struct sheet *sheet = &ledger->snapshot->nodes.items[0].sheet;
	struct entry *entry = ledger_entry(ledger, id);

	if (bytes <= 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		for (entry_id from = 1; from < ledger->entries.count && bytes; from++)
			if (ledger_entry(ledger, from)->pool == sources[i])
				bytes -= ledger_move(ledger, from, id, bytes);
	sheet->lines[entry->line] += bytes;
	sheet->over_accounted += bytes;
	entry->holding.bytes += bytes;
	entry->holding.estimated = true;
}

int ledger_each_block(struct ledger *ledger, entry_filter wants, block_visitor visit, void *context)
{
	uint64_t bits = 0;
	int result = 0;

	for (entry_id id = 0; id < ledger->entries.count; id++) {
		struct entry *entry = ledger_entry(ledger, id);

		entry->wanted = wants(context, entry);
		bits |= entry->wanted ? entry_bit(id) : 0;
	}
	ARRAY_FOR_EACH(range, &ledger->geometry->ram) {
		for (uint64_t pfn = range->start; pfn < range->end && !result;) {
			uint64_t end = MIN(range->end, (pfn | (CHUNK_PAGES - 1)) + 1);
			const uint32_t *mark = marks_at(&ledger->marks, pfn);

			if (!(ledger->posted_chunks[pfn / CHUNK_PAGES] & bits))
				pfn = end;
			for (; pfn < end && !result; pfn++, mark++)
				if (mark_tag(*mark) == MARK_HEAD &&
				    ledger_entry(ledger, mark_value(*mark))->wanted)
					result = visit(context, mark_value(*mark), pfn,
						       block_pages(mark, range->end - pfn));
		}
	}
	return result;
}
