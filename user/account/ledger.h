/* SPDX-License-Identifier: MIT */
/*
 * Keeps the balance sheet. The sweep posts every page to a line, and most that no process maps
 * to an entry as well. Entries that only say "in use" are provisional: a holder that knows better
 * moves their pages to an entry of its own. A page moves once, so nothing counts twice.
 */
#pragma once

#include "account/marks.h"
#include "model/holding.h"
#include "model/snapshot.h"

/* The entries that the sweep opens by itself, one for each key. */
enum pool {
	POOL_NONE,	    /* opened by a holder */
	POOL_UNTYPED,	    /* no key */
	POOL_RESERVED,	    /* no key */
	POOL_CHARGED,	    /* by memcg_data: kernel pages known only by their cgroup */
	POOL_TRACED,	    /* by traced owner */
	POOL_ORPHANS,	    /* by memcg_data: user pages that nothing maps or caches */
	POOL_THP_WASTE,	    /* by anon_vma */
	POOL_PAGE_POOL,	    /* by page_pool */
	POOL_TASK_FRAG,	    /* no key */
	POOL_LARGE_KMALLOC, /* by memcg_data */
	POOL_SLAB,	    /* by kmem_cache */
	POOL_KERNEL_TABLES, /* no key */
	POOL_HUGETLB,	    /* by address_space; 0 for idle pages */
	POOL_ZSMALLOC,	    /* no key */
	POOL_BALLOON,	    /* no key */
	POOL_POISONED,	    /* no key */
	POOL_SWAP_CACHE,    /* by memcg_data */
	POOL_ZFS_ARC,	    /* no key */
	POOL_SITE,	    /* by allocation site; opened by a holder */
	POOL_COUNT,
};

/* Stands for all cgroups or anon_vmas that came after the pools had filled their share. */
#define POOL_KEY_REST 1

/* Entry 0 takes the place of one that could not be allocated; `exhausted` is then set. */
typedef uint32_t entry_id;

struct entry {
	struct holding holding; /* it is reported once it has a kind */
	enum line line;
	enum pool pool;
	uint64_t key;
	uint64_t memcg_data; /* of one of its pages */
	int64_t blocks;	     /* as the sweep found them, before any claim */
	int64_t swept_bytes;
	int64_t slab_objects;
	struct vmalloc_area *areas; /* that it has claimed, while the holders run */
	entry_id slab_part;	    /* has the slab objects of the same holding */
	bool wants_owner; /* its name says how the pages were allocated, but not whose they are */
	bool wanted;	  /* by the running ledger_each_block() */
};

struct ledger {
	const struct geometry *geometry;
	struct snapshot *snapshot;
	struct marks marks;
	ARRAY(struct entry) entries;
	struct pool_slot *pools;
	entry_id recent[POOL_COUNT];
	uint64_t *posted_chunks; /* by chunk: bits of the entries whose blocks start in it */
	size_t pools_max;	 /* 0: no limit */
	bool pools_merged;	 /* some entry has POOL_KEY_REST */
	bool exhausted;
};

/* The snapshot must have a node for each range of RAM. It borrows `marks`; if they are zeroed, no
 * page can be claimed. */
int ledger_init(struct ledger *ledger, const struct geometry *geometry, struct snapshot *snapshot,
		const struct marks *marks);
void ledger_destroy(struct ledger *ledger);
int64_t ledger_memory_bytes(const struct ledger *ledger);

struct sheet *ledger_sheet(const struct ledger *ledger, uint32_t node);

int64_t ledger_line_bytes(const struct ledger *ledger, enum line line);

entry_id ledger_open(struct ledger *ledger, enum line line);
/* Finds or opens a pool's entry. */
entry_id ledger_pool(struct ledger *ledger, enum pool pool, uint64_t key);

/* Notes the cgroup that one of its pages is charged to. */
void ledger_note_charge(struct ledger *ledger, entry_id id, uint64_t memcg_data);

/* Valid until the next entry is opened. */
static inline struct entry *ledger_entry(const struct ledger *ledger, entry_id id)
{
	return &ledger->entries.items[id];
}

/* Kernel pages of which the sweep knows at most an owner. */
static inline bool entry_is_nameless(const struct entry *entry)
{
	return entry->pool == POOL_UNTYPED || entry->pool == POOL_CHARGED ||
	       entry->pool == POOL_TRACED;
}

/* For the sweep: a block, or with MARK_TAIL more of the block before it. */
void ledger_post(struct ledger *ledger, struct sheet *sheet, entry_id id, uint64_t pfn,
		 uint64_t pages, enum mark_tag first);

/* The entry that has the page, or 0. */
entry_id ledger_entry_of(const struct ledger *ledger, uint64_t pfn);
bool ledger_is_provisional(const struct ledger *ledger, entry_id id);

/* The size of the block that starts at `pfn`. */
int64_t ledger_block_bytes(const struct ledger *ledger, uint64_t pfn);

/* Takes the whole block around `pfn` if it is provisional, and says whether it was. */
bool ledger_claim(struct ledger *ledger, entry_id id, uint64_t pfn);

/* Moves bytes between entries where no page can be pointed at, as far as `from` has them. */
int64_t ledger_move(struct ledger *ledger, entry_id from, entry_id to, int64_t bytes);
int64_t ledger_move_on_node(struct ledger *ledger, uint32_t node, entry_id from, entry_id to,
			    int64_t bytes);

/*
 * For a holder that has only a count: takes untyped bytes, then charged and traced ones, and
 * shows what is still missing as over-accounted. No page may be claimed afterwards.
 */
void ledger_claim_count(struct ledger *ledger, entry_id id, int64_t bytes);

/* Is asked once about each entry, before any block is visited. */
typedef bool (*entry_filter)(void *context, const struct entry *entry);
/* Gets each block of those entries. A result other than 0 ends the visit. */
typedef int (*block_visitor)(void *context, entry_id id, uint64_t pfn, uint64_t pages);
int ledger_each_block(struct ledger *ledger, entry_filter wants, block_visitor visit,
		      void *context);
