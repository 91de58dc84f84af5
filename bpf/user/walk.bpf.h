/* SPDX-License-Identifier: MIT */
/*
 * Counts the recorded pages that an address space maps now. The page tables decide, because a page
 * can be unmapped long before it is freed: part of a huge page, shmem, or one shared with a child.
 */
#pragma once

#include "bpf/leaks_pages.bpf.h"
#include "bpf/user/tables.bpf.h"

#define WALK_STEPS_MAX (1 << 23)
#define WALK_SLICE_NS 250000

/* A walk's work counts in pages. Reading a table costs about as much as this many. */
#define STEP_WORK 32
#define EXIT_WORK_MAX ((USER_EXIT_GIB << 9) * (TABLE_ENTRIES + STEP_WORK))

/* Sized at loading, like `walks`. */
HASH_MAP(tallies, BPF_MAP_TYPE_HASH, 1, struct user_tally_key, struct user_tally);

struct walk {
	__u64 root; /* the top table's address */
	__u64 page; /* the virtual page to look at next */
	__u64 huge_pfn;
	__u64 work;
	__u64 pause_ns; /* when a collection's slice is over */
	__u64 paused;	/* the round and the task whose walk is not finished, else 0 */
	struct user_tally_key key;
	struct user_tally run; /* pages of key.stack that are not yet in `tallies` */
	__u64 entries[TABLE_ENTRIES];
};

/* The first is for collections. Each CPU has one of the others, for exits. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct walk);
} walks SEC(".maps");

static __always_inline struct user_page *page_at(__u64 pfn)
{
	return (void *)page_record(pfn);
}

static __always_inline struct walk *walk_at(__u32 number)
{
	return item_at(&walks, number);
}

static __always_inline void walk_set_owner(struct walk *walk, const struct user_owner *owner)
{
	walk->key.pid = owner->pid;
	walk->run.cgroup_id = owner->cgroup_id;
	__builtin_memcpy(walk->run.comm, owner->comm, sizeof(owner->comm));
}

static __always_inline struct page *struct_page_at(__u64 pfn)
{
	return (void *)(settings.vmemmap + pfn * settings.struct_page_bytes);
}

static __always_inline int references_to(__u64 pfn)
{
	return BPF_CORE_READ(struct_page_at(pfn), _refcount.counter);
}

/* What a descendant shares at its exit, as a rule with its parent, stays for that one to count. */
static __always_inline bool leaves_shared_pages(const struct walk *walk)
{
	return walk->key.at_exit && walk->key.pid != settings.pid;
}

static __always_inline void end_run(struct walk *walk)
{
	struct user_tally *tally;

	if (!walk->run.pages)
		return;
	tally = bpf_map_lookup_elem(&tallies, &walk->key);
	if (tally) {
		tally->pages += walk->run.pages;
		if (walk->run.oldest < tally->oldest)
			tally->oldest = walk->run.oldest;
	} else if (bpf_map_update_elem(&tallies, &walk->key, &walk->run, BPF_NOEXIST)) {
		if (walk->key.at_exit)
			shared.untallied_exit_pages += walk->run.pages;
		else
			shared.untallied_pages += walk->run.pages;
	}
	walk->run.pages = 0;
}

__noinline int count_page(__u32 number, __u64 pfn)
{
	struct user_page *page = page_at(pfn), seen;
	__u8 round = number ? USER_ROUND_EXIT : shared.round;
	struct walk *walk = walk_at(number);

	if (!walk)
		return 0;
	walk->work++;
	if (!page)
		return 0;
	seen = *page;
	if (!seen.stack || seen.no_kernel_stack || seen.round == round ||
	    seen.round == USER_ROUND_EXIT ||
	    (leaves_shared_pages(walk) &&
	     BPF_CORE_READ(struct_page_at(pfn), _mapcount.counter) > 0))
		return 0;
	page->round = round;
	if (seen.stack != walk->key.stack)
		end_run(walk);
	walk->key.stack = seen.stack;
	if (!walk->run.pages++ || seen.time < walk->run.oldest)
		walk->run.oldest = seen.time;
	return 0;
}

static long entry_step(__u32 step, const __u32 *number)
{
	struct walk *walk = walk_at(*number);
	__u64 entry = walk ? walk->entries[step % TABLE_ENTRIES] : 0;

	if (entry_is_resident(entry, settings.entry_resident_bits))
		count_page(*number, entry_pfn(entry));
	return 0;
}

static long huge_step(__u32 step, const __u32 *number)
{
	struct walk *walk = walk_at(*number);

	if (walk)
		count_page(*number, walk->huge_pfn + step);
	return 0;
}

/* Descends to the next page, and moves past the last table, huge page or hole that is there. */
__noinline int walk_advance(__u32 number)
{
	struct walk *walk = walk_at(number);
	__u32 shift = 0, which = number;
	__u64 entry;

	if (!walk || !is_user_page(walk->page))
		return 1;
	entry = descend(walk->root, walk->page, &shift);
	walk->page = ((walk->page >> shift) + 1) << shift;
	if (shift != TABLE_SHIFT || !entry_is_resident(entry, settings.entry_resident_bits))
		return 0;
	if (!entry_is_table(entry)) {
		walk->huge_pfn = huge_entry_pfn(entry);
		if (!leaves_shared_pages(walk) || references_to(walk->huge_pfn) == 1)
			bpf_loop(TABLE_ENTRIES, huge_step, &which, 0);
	} else {
		bpf_probe_read_kernel(walk->entries, sizeof(walk->entries),
				      (void *)table_below(entry));
		bpf_loop(TABLE_ENTRIES, entry_step, &which, 0);
	}
	return 0;
}

static long exit_step(__u32 step __attribute__((unused)), const __u32 *number)
{
	struct walk *walk = walk_at(*number);

	if (!walk || walk_advance(*number))
		return 1;
	walk->work += STEP_WORK;
	if (walk->work <= EXIT_WORK_MAX)
		return 0;
	shared.exit_cut_short = true;
	return 1;
}

/*
 * In one go, since the page tables are about to be freed, but never for so long that the kernel
 * takes the CPU for stuck.
 */
static __always_inline void walk_at_exit(struct mm_struct___user *mm,
					 const struct user_owner *owner)
{
	__u32 number = 1 + bpf_get_smp_processor_id();
	struct walk *walk = walk_at(number);

	if (!walk)
		return;
	walk_set_owner(walk, owner);
	walk->root = (__u64)BPF_CORE_READ(mm, pgd);
	walk->page = walk->work = 0;
	walk->key.at_exit = true;
	bpf_loop(WALK_STEPS_MAX, exit_step, &number, 0);
	end_run(walk);
}

static long slice_step(__u32 step __attribute__((unused)), void *nothing __attribute__((unused)))
{
	struct walk *walk = walk_at(0);

	if (!walk)
		return 1;
	if (walk_advance(0)) {
		walk->paused = 0;
		return 1;
	}
	return bpf_ktime_get_ns() >= walk->pause_ns ? 1 : 0;
}

/* Goes on where this task's last slice ended. Returns whether the walk is finished. */
static __always_inline bool walk_slice(struct walk *walk, struct mm_struct___user *mm, __u32 thread)
{
	__u64 root = (__u64)BPF_CORE_READ(mm, pgd), turn = (__u64)shared.round << 32 | thread;

	if (walk->paused != turn || walk->root != root)
		walk->page = 0;
	walk->root = root;
	walk->paused = turn;
	walk->pause_ns = bpf_ktime_get_ns() + WALK_SLICE_NS;
	bpf_loop(WALK_STEPS_MAX, slice_step, NULL, 0);
	end_run(walk);
	return !walk->paused;
}
