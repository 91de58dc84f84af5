/* SPDX-License-Identifier: MIT */
/*
 * Carries a page's record over when the kernel migrates the page or collapses it into a huge one.
 * No event names both pages. So the new one is noted, and the old one is known by its index when it
 * is freed. The new page of a file that nobody maps has no event at all, and is looked up in the
 * file's cache. The includer defines the three functions below, and calls the two moves_note_*().
 */
#pragma once

#include "bpf/xarray.bpf.h"

static __always_inline void record_copy(__u64 to_pfn, __u64 from_pfn);
/* For a page of a huge one that replaced none, in the address space `mm`. */
static __always_inline __u64 record_adopter(struct mm_struct *mm);
static __always_inline void record_adopt(__u64 pfn, __u64 adopter);

#define MOVERS 256
#define COLLAPSES 64
#define ISOLATED_PAGES 2048
#define HUGE_ORDER 9
#define HUGE_PAGES (1U << HUGE_ORDER)
#define MAPPING_IS_ANON 1
/* The last pages of a collapse are freed when their CPU next drains its LRU batch. */
#define LATE_FREE_JIFFIES 1000

struct mover {
	__u32 thread;
	__u32 block_order;
	__u64 block_pfn;    /* the last large block that it allocated */
	__u64 migrated_pfn; /* the last page that it mapped in place of another */
	__u32 collapse;	    /* the one that it is in, counted from 1 */
	__u32 pad;
};

struct collapse {
	__u64 mapping;
	__u64 index;
	__u64 pfn;
	__u32 pages;
	__u32 under_way;
	__u8 copied[HUGE_PAGES / 8];
};

/* A file's page that compaction has taken off its LRU list. It has no mapping when it is freed. */
struct isolated_page {
	__u64 pfn;
	__u64 mapping;
	__u64 index;
	__u32 thread;
	__u32 pad;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MOVERS);
	__type(key, __u32);
	__type(value, struct mover);
} movers SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, COLLAPSES);
	__type(key, __u32);
	__type(value, struct collapse);
} collapses SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, ISOLATED_PAGES);
	__type(key, __u32);
	__type(value, struct isolated_page);
} isolated_pages SEC(".maps");

/* Until then a freed page may have been moved. Most of the time a free costs one comparison. */
__u64 moves_until;

static __always_inline struct folio *folio_at(__u64 pfn)
{
	return (void *)(settings.vmemmap + pfn * settings.struct_page_bytes);
}

static __always_inline __u64 mapping_at(__u64 pfn)
{
	return (__u64)BPF_CORE_READ(folio_at(pfn), mapping);
}

static __always_inline __u64 index_at(__u64 pfn)
{
	return BPF_CORE_READ(folio_at(pfn), index);
}

static __always_inline struct mover *own_mover(bool claim)
{
	__u32 thread = bpf_get_current_pid_tgid(), index = thread % MOVERS;
	struct mover *mover = bpf_map_lookup_elem(&movers, &index);

	if (mover && claim && mover->thread != thread)
		*mover = (struct mover){ .thread = thread };
	return mover && mover->thread == thread ? mover : NULL;
}

static __always_inline __u32 collapse_number(__u64 mapping, __u64 index)
{
	return (mapping / sizeof(__u64) * 0x9e3779b1 / COLLAPSES + index / HUGE_PAGES) % COLLAPSES;
}

static __always_inline struct collapse *collapse_at(__u32 number)
{
	return bpf_map_lookup_elem(&collapses, &number);
}

static __always_inline struct isolated_page *isolated_at(__u64 pfn)
{
	__u32 place = pfn % ISOLATED_PAGES;

	return bpf_map_lookup_elem(&isolated_pages, &place);
}

/* The PFN that has taken the place of an isolated page in its file, or 0. */
static __always_inline __u64 replacement_in_file(__u64 pfn, __u64 index)
{
	struct isolated_page *isolated = isolated_at(pfn);
	__u64 folio, new_pfn;

	/* Entries outlive their use: a page that cannot be moved is put back without an event. */
	if (!isolated || isolated->pfn != pfn || isolated->index != index ||
	    isolated->thread != (__u32)bpf_get_current_pid_tgid())
		return 0;
	isolated->pfn = 0;
	folio = cached_folio(isolated->mapping, index);
	new_pfn = (folio - settings.vmemmap) / settings.struct_page_bytes;
	return folio && mapping_at(new_pfn) == isolated->mapping && index_at(new_pfn) == index ?
		       new_pfn :
		       0;
}

struct page_run {
	__u64 to_pfn;
	__u64 from; /* a PFN, or an adopter */
	__u32 collapse;
};

static long copy_step(__u32 step, struct page_run *run)
{
	struct collapse *collapse = collapse_at(run->collapse);
	const __u64 place = (run->to_pfn + step) % HUGE_PAGES;

	record_copy(run->to_pfn + step, run->from + step);
	if (collapse)
		collapse->copied[place / 8] |= 1 << place % 8;
	return 0;
}

static long adopt_step(__u32 step, struct page_run *run)
{
	struct collapse *collapse = collapse_at(run->collapse);
	const __u64 place = (run->to_pfn + step) % HUGE_PAGES;

	if (!collapse || !(collapse->copied[place / 8] >> place % 8 & 1))
		record_adopt(run->to_pfn + step, run->from);
	return 0;
}

__noinline int follow_freed_page(__u64 pfn, __u32 order)
{
	const __u64 mapping = mapping_at(pfn), index = index_at(pfn);
	struct page_run run = { .from = pfn, .collapse = collapse_number(mapping, index) };
	struct collapse *collapse = collapse_at(run.collapse);
	struct mover *mover = own_mover(false);
	const __u32 pages = 1U << order;

	run.to_pfn = mapping ? 0 : replacement_in_file(pfn, index);
	if (run.to_pfn) {
		if (mover)
			mover->migrated_pfn = 0;
		run.collapse = COLLAPSES;
		return (int)bpf_loop(pages, copy_step, &run, 0);
	}
	if (mover && mover->migrated_pfn) {
		run.to_pfn = mover->migrated_pfn >> order << order;
		/* A file's old page has lost its mapping by now. */
		if (run.to_pfn != pfn && index_at(run.to_pfn) == index &&
		    (!mapping || mapping == mapping_at(run.to_pfn))) {
			mover->migrated_pfn = 0;
			run.collapse = COLLAPSES;
			return (int)bpf_loop(pages, copy_step, &run, 0);
		}
	}
	if (!mapping || !collapse || collapse->mapping != mapping || index < collapse->index ||
	    index + pages > collapse->index + collapse->pages ||
	    pfn - collapse->pfn < collapse->pages ||
	    (!collapse->under_way && mapping_at(collapse->pfn) != mapping))
		return 0;
	run.to_pfn = collapse->pfn + index - collapse->index;
	return (int)bpf_loop(pages, copy_step, &run, 0);
}

/* Before the page's record is erased. */
static __always_inline void moves_note_free(__u64 pfn, __u32 order)
{
	if (bpf_jiffies64() < moves_until)
		follow_freed_page(pfn, order);
}

static __always_inline void moves_note_alloc(__u64 pfn, __u32 order, __u64 gfp)
{
	struct mover *mover =
		order && order <= HUGE_ORDER && gfp & GFP_MOVABLE ? own_mover(true) : NULL;

	if (mover) {
		mover->block_pfn = pfn;
		mover->block_order = order;
	}
}

SEC("raw_tp")
int on_page_migrated(struct bpf_raw_tracepoint_args *event)
{
	struct mover *mover = own_mover(true);

	if (mover)
		mover->migrated_pfn =
			(entry_address_bits(event->args[1]) & settings.entry_pfn_mask) >> 12;
	moves_until = bpf_jiffies64() + LATE_FREE_JIFFIES;
	return 0;
}

/* Tails are noted too, since a folio is split if no block is free for it. */
static long isolated_step(__u32 step, struct isolated_page *next)
{
	struct isolated_page *isolated = isolated_at(next->pfn);
	struct page_start start;

	(void)step;
	bpf_probe_read_kernel(&start, sizeof(start), folio_at(next->pfn));
	if (!(start.head & PAGE_IS_TAIL)) {
		const bool on_lru = start.flags >> bpf_core_enum_value(enum pageflags, PG_lru) & 1;

		next->mapping = on_lru ? 0 : mapping_at(next->pfn);
		next->index = next->mapping ? index_at(next->pfn) : 0;
	}
	if (isolated && next->mapping && !(next->mapping & MAPPING_IS_ANON))
		*isolated = *next;
	next->pfn++;
	next->index++;
	return 0;
}

/* The arguments: the start and end of a range of PFNs in one page block, pages seen and taken. */
SEC("raw_tp")
int on_pages_isolated(struct bpf_raw_tracepoint_args *event)
{
	struct isolated_page next = { .pfn = event->args[0], .thread = bpf_get_current_pid_tgid() };

	if (!event->args[3])
		return 0;
	moves_until = bpf_jiffies64() + LATE_FREE_JIFFIES;
	bpf_loop(event->args[1] - event->args[0], isolated_step, &next, 0);
	return 0;
}

/* The huge page has been allocated, and the event has one of the small ones. */
SEC("raw_tp")
int on_collapse_begin(struct bpf_raw_tracepoint_args *event)
{
	struct folio *small = (void *)event->args[0];
	const __u64 mapping = (__u64)BPF_CORE_READ(small, mapping),
		    index = BPF_CORE_READ(small, index);
	const __u32 number = collapse_number(mapping, index);
	struct collapse *collapse = collapse_at(number);
	struct mover *mover = own_mover(false);

	if (!mover || !mover->block_pfn || !collapse)
		return 0;
	*collapse = (struct collapse){
		.mapping = mapping,
		.index = index >> mover->block_order << mover->block_order,
		.pfn = mover->block_pfn,
		.pages = 1U << mover->block_order,
		.under_way = true,
	};
	mover->collapse = number + 1;
	moves_until = bpf_jiffies64() + LATE_FREE_JIFFIES;
	return 0;
}

static __always_inline void adopt_block(struct mover *mover, struct mm_struct *mm, __u32 collapse)
{
	struct page_run run = { mover->block_pfn, record_adopter(mm), collapse };

	bpf_loop(1U << mover->block_order, adopt_step, &run, 0);
}

SEC("raw_tp")
int on_collapse_end(struct bpf_raw_tracepoint_args *event)
{
	struct mover *mover = own_mover(false);
	struct collapse *collapse = mover ? collapse_at(mover->collapse - 1) : NULL;

	if (!mover || !mover->block_pfn)
		return 0;
	if (collapse)
		collapse->under_way = false;
	if ((__u32)event->args[1])
		adopt_block(mover, (void *)event->args[0], mover->collapse - 1);
	mover->block_pfn = mover->collapse = 0;
	return 0;
}

/* Shared memory's old pages cannot be told, so all of the huge page is adopted. */
SEC("raw_tp")
int on_file_scanned(struct bpf_raw_tracepoint_args *event)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct mover *mover = own_mover(false);
	__u64 mapping;

	if (!mover || !mover->block_pfn || !(task->flags & PF_KTHREAD))
		return 0;
	mapping = mapping_at(mover->block_pfn);
	if (mapping && !(mapping & MAPPING_IS_ANON))
		adopt_block(mover, (void *)event->args[0], COLLAPSES);
	mover->block_pfn = 0;
	return 0;
}
