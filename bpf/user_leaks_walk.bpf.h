/* SPDX-License-Identifier: MIT */
/*
 * Counts the recorded pages that an address space maps now. The page tables decide, because a page
 * can be unmapped long before it is freed: part of a huge page, shmem, or one shared with a child.
 */
#pragma once

#include "bpf/user_leaks_stacks.bpf.h"

#define TABLE_SHIFT 9
#define TABLE_ENTRIES (1 << TABLE_SHIFT)
#define TABLE_LEVELS_MAX 5

#define WALK_STEPS_MAX (1 << 23)
#define WALK_SLICE_NS 250000

/* A walk's work counts in pages. Reading a table costs about as much as this many. */
#define STEP_WORK 32
#define EXIT_WORK_MAX ((USER_EXIT_GIB << 9) * (TABLE_ENTRIES + STEP_WORK))

/* By frame number; sized at loading, like `tallies`. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct user_page);
} pages SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct user_tally_key);
	__type(value, struct user_tally);
} tallies SEC(".maps");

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

/* One for collections and one for the exit, which can overlap: the index is `at_exit`. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 2);
	__type(key, __u32);
	__type(value, struct walk);
} walks SEC(".maps");

static __always_inline struct user_page *page_at(__u64 pfn)
{
	__u32 index = pfn;

	return pfn >> 32 ? NULL : bpf_map_lookup_elem(&pages, &index);
}

static __always_inline struct walk *walk_at(__u32 at_exit)
{
	return bpf_map_lookup_elem(&walks, &at_exit);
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

__noinline int count_page(__u32 at_exit, __u64 pfn)
{
	struct user_page *page = page_at(pfn), seen;
	__u8 round = at_exit ? USER_ROUND_EXIT : shared.round;
	struct walk *walk = walk_at(at_exit);

	if (!walk)
		return 0;
	walk->work++;
	if (!page)
		return 0;
	seen = *page;
	if (!seen.stack || seen.round == round || seen.round == USER_ROUND_EXIT)
		return 0;
	page->round = round;
	if (seen.stack != walk->key.stack)
		end_run(walk);
	walk->key.stack = seen.stack;
	if (!walk->run.pages++ || seen.time < walk->run.oldest)
		walk->run.oldest = seen.time;
	return 0;
}

static __always_inline __u64 entry_pfn(__u64 entry)
{
	return (entry_address_bits(entry) & settings.entry_pfn_mask) >> 12;
}

static long entry_step(__u32 step, __u32 *at_exit)
{
	struct walk *walk = walk_at(*at_exit);
	__u64 entry = walk ? walk->entries[step % TABLE_ENTRIES] : 0;

	if (entry_is_resident(entry, settings.entry_resident_bits))
		count_page(*at_exit, entry_pfn(entry));
	return 0;
}

static long huge_step(__u32 step, __u32 *at_exit)
{
	struct walk *walk = walk_at(*at_exit);

	if (walk)
		count_page(*at_exit, walk->huge_pfn + step);
	return 0;
}

/* Descends to the next page, and moves past the last table, huge page or hole that is there. */
__noinline int walk_advance(__u32 at_exit)
{
	struct walk *walk = walk_at(at_exit);
	__u32 shift = TABLE_SHIFT * settings.table_levels, which = at_exit;
	__u64 table, entry = 0;

	if (!walk || walk->page >> (shift - ROOT_KERNEL_BITS))
		return 1;
	table = walk->root;
	for (int level = TABLE_LEVELS_MAX; level > 1; level--) {
		if (level > (int)settings.table_levels)
			continue;
		shift = TABLE_SHIFT * (level - 1);
		bpf_probe_read_kernel(&entry, sizeof(entry),
				      (__u64 *)table + (walk->page >> shift) % TABLE_ENTRIES);
		if (!entry_is_table(entry))
			break;
		table = settings.direct_map + (entry & settings.entry_pfn_mask);
	}
	walk->page = ((walk->page >> shift) + 1) << shift;
	if (shift != TABLE_SHIFT || !entry_is_resident(entry, settings.entry_resident_bits))
		return 0;
	if (!entry_is_table(entry)) {
		walk->huge_pfn = entry_pfn(entry) & ~(__u64)(TABLE_ENTRIES - 1);
		bpf_loop(TABLE_ENTRIES, huge_step, &which, 0);
	} else {
		bpf_probe_read_kernel(walk->entries, sizeof(walk->entries), (void *)table);
		bpf_loop(TABLE_ENTRIES, entry_step, &which, 0);
	}
	return 0;
}

static long exit_step(__u32 step __attribute__((unused)), void *nothing __attribute__((unused)))
{
	struct walk *walk = walk_at(true);

	if (!walk || walk_advance(true))
		return 1;
	walk->work += STEP_WORK;
	shared.exit_cut_short = walk->work > EXIT_WORK_MAX;
	return shared.exit_cut_short ? 1 : 0;
}

/*
 * In one go, since the page tables are about to be freed, but never for so long that the kernel
 * takes the CPU for stuck. The caller has filled in the owner.
 */
static __always_inline void walk_at_exit(struct walk *walk, struct mm_struct___user *mm)
{
	walk->root = (__u64)BPF_CORE_READ(mm, pgd);
	walk->key.at_exit = true;
	bpf_loop(WALK_STEPS_MAX, exit_step, NULL, 0);
	end_run(walk);
}

static long slice_step(__u32 step __attribute__((unused)), void *nothing __attribute__((unused)))
{
	struct walk *walk = walk_at(false);

	if (!walk)
		return 1;
	if (walk_advance(false)) {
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
