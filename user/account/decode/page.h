/* SPDX-License-Identifier: MIT */
/* Decodes struct page, whose layout differs from kernel to kernel. */
#pragma once

#include "account/decode/reader.h"

/* The largest block that exists: a 1 GiB huge page. */
#define PAGE_ORDER_MAX 18
/* The largest order of the buddy allocator, where BTF does not tell. */
#define BUDDY_ORDER_USUAL 10
/* The largest block that a per-CPU list holds. */
#define PERCPU_BLOCK_PAGES_MAX 512
#define STRUCT_PAGE_BYTES_MAX 128

enum page_kind {
	/* These are told by the page's type word. */
	PAGE_BUDDY,
	PAGE_OFFLINE,
	PAGE_TABLE,
	PAGE_GUARD,
	PAGE_HUGETLB,
	PAGE_SLAB,
	PAGE_ZSMALLOC,
	PAGE_UNACCEPTED,
	PAGE_LARGE_KMALLOC,
	PAGE_TASK_FRAG,
	PAGE_TYPED_KINDS,

	PAGE_TAIL = PAGE_TYPED_KINDS, /* inside a compound page */
	PAGE_POISONED,
	PAGE_RESERVED,
	PAGE_LISTED,	   /* unreferenced and on a list: heads a per-CPU free block */
	PAGE_UNREFERENCED, /* inside a block that is not compound, or between two owners */
	PAGE_ANON,
	PAGE_FILE,
	PAGE_SHMEM,
	PAGE_ORPHAN, /* a user page that has lost its file */
	PAGE_POOL,   /* belongs to a network page pool */
	PAGE_ZFS_ARC,
	PAGE_KERNEL, /* in use, and the struct page does not say for what */
};

struct page_info {
	enum page_kind kind;
	unsigned int order;
	uint64_t owner; /* the address_space, anon_vma, kmem_cache or page_pool */
	uint64_t memcg_data;
	bool dirty; /* or under writeback */
	bool locked;
	bool lazy_free; /* anonymous, and reclaim would drop it unless an entry is dirty */
	bool swap_cached;
	bool lent;	       /* a PAGE_KERNEL that a process maps */
	uint32_t slab_objects; /* in use, or parked on a CPU's free list */
};

struct type_test {
	uint32_t mask;
	uint32_t value;
};

/* Byte offsets count from the head's struct page. One that may be absent is then 0. */
struct page_layout {
	uint32_t struct_page_bytes;
	uint32_t link, mapping, private, type, refcount, memcg_data;
	uint32_t slab_cache, slab_counters, pool;
	uint32_t order, entire_mapcount, large_mapcount, destructor;
	uint8_t hugetlb_destructor;
	uint8_t buddy_order_max;
	struct {
		uint64_t head, lru, uptodate, reserved, swap_backed, swap_cache, locked, poisoned;
		uint64_t dirty;		/* and PG_writeback */
		uint64_t slab, hugetlb; /* where these are flags and not types */
	} flags;
	struct type_test types[PAGE_TYPED_KINDS];
	struct type_test charged_type; /* its mask is 0 where there is none */
};

/* False if the kernel lacks something; the reader then names it. */
bool page_layout_read(struct reader *reader, struct page_layout *out);

/*
 * Decodes the struct page that was copied from `address`, and for a compound page the next too.
 * Impossible orders, which only a race shows, read as 0.
 */
void page_decode(const struct page_layout *layout, const uint8_t *struct_pages, uint64_t address,
		 struct page_info *out);

/*
 * `first` is a single page: a process's, a file's or reserved. Returns how many of the `count`
 * struct pages from its own on are alike in all that the census asks, so that they can be posted
 * together.
 */
uint64_t page_count_alike(const struct page_layout *layout, const uint8_t *struct_pages,
			  const struct page_info *first, uint64_t count);

/*
 * Whether the buddy allocator's largest block around `pfn` has yet to be accepted from the
 * hypervisor. Ask only while the kernel counts such memory.
 */
bool page_is_unaccepted(struct reader *reader, const struct page_layout *layout, uint64_t pfn);

/* Fills in how a scan tells blocks and runs. False if it cannot read this layout. */
bool page_scan_rules(const struct page_layout *layout, struct scan_request *out);

/* Whether one page has an entry of its own in some page table. */
bool page_is_mapped(const struct page_layout *layout, const uint8_t *struct_page);

enum folio_mapping {
	FOLIO_UNMAPPED,
	FOLIO_MAPPED_WHOLE,
	FOLIO_MAPPED_SOMEWHERE, /* ask each page */
	FOLIO_MAYBE_MAPPED,	/* likewise; this kernel keeps no sum */
};

/* For a compound page, from its first two struct pages. */
enum folio_mapping folio_mapping(const struct page_layout *layout, const uint8_t *struct_pages);

/*
 * Reads and decodes the page, or the head of the compound page that it is in, and returns that
 * one's PFN. If no head's order reaches the page, it is left a PAGE_TAIL.
 */
uint64_t page_find_head(struct reader *reader, const struct page_layout *layout, uint64_t pfn,
			struct page_info *out);
