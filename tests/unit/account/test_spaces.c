// SPDX-License-Identifier: MIT
/* The sizes of processes on made-up machines, and walks that race with them. */
#include "account/madeup.h"

#include "account/madeup_entries.h"
#include "account/marks.h"
#include "base/cleanup.h"

#define HUGE_BYTES (HUGE_PAGES * PAGE_BYTES)

static uint64_t map_new(struct madeup *machine, uint64_t mm, uint64_t index, enum use use)
{
	uint64_t pfn = madeup_block(machine, use, 0);

	madeup_map(machine, mm, USER_BASE + index * PAGE_BYTES, pfn, 1);
	return pfn;
}

static void assert_sizes(const struct madeup *machine, int64_t pid, int64_t unique_pages,
			 int64_t shared_pages, int64_t weighted_bytes)
{
	const struct usage *usage = &madeup_row(machine, pid)->usage;

	assert_int_equal(usage->unique, bytes_of(unique_pages));
	assert_int_equal(usage->shared, bytes_of(shared_pages));
	assert_int_equal(usage->weighted, weighted_bytes);
}

static void test_mapped_pages_by_kind(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t mm = madeup_process(machine, 2);

	map_new(machine, mm, 0, USE_ANON);
	map_new(machine, mm, 1, USE_SWAP_CACHE);
	map_new(machine, mm, 2, USE_FILE);
	map_new(machine, mm, 3, USE_PLAIN); /* a driver's */
	map_new(machine, mm, 511, USE_SHMEM);
	madeup_map(machine, mm, USER_BASE + HUGE_BYTES, madeup_block(machine, USE_ANON, HUGE_ORDER),
		   2);
	madeup_map(machine, mm, USER_BASE + 2 * HUGE_BYTES,
		   madeup_block(machine, USE_HUGETLB, HUGE_ORDER), 2);
	ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 514, [LINE_PROCESS_FILE] = 2,
		     [LINE_PROCESS_SHMEM] = 1, [LINE_PROCESS_HUGETLB] = 512);
	assert_sizes(machine, 2, 1029, 0, bytes_of(1029));
	assert_int_equal(madeup_row(machine, 2)->usage.virtual, bytes_of(1029));
	assert_int_equal(madeup_row(machine, 2)->page_tables, bytes_of(3));
}

static void test_partly_mapped_folios(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t mm = madeup_process(machine, 2);
	uint64_t anon = madeup_block(machine, USE_ANON, HUGE_ORDER),
		 file = madeup_block(machine, USE_FILE, 4);

	for (uint64_t i = 1; i < HUGE_PAGES; i += 5)
		madeup_map(machine, mm, USER_BASE + i * PAGE_BYTES, anon + i, 1);
	madeup_map(machine, mm, USER_BASE, file + 15, 1);
	madeup_count_mapping(machine, file + 3, 1);
	ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 103, [LINE_KERNEL_THP_WASTE] = 409,
		     [LINE_PROCESS_FILE] = 1, [LINE_PROCESS_UNSEEN] = 1, [LINE_CACHE_FILE] = 14);
	assert_sizes(machine, 2, 104, 0, bytes_of(104));
}

static void test_shared_pages_are_divided(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t parent = madeup_process(machine, 2), child = madeup_process(machine, 3);
	uint64_t huge = madeup_block(machine, USE_ANON, HUGE_ORDER);
	uint64_t twice = map_new(machine, machine->self.mm, 0, USE_FILE);

	madeup_map(machine, machine->self.mm, USER_BASE + PAGE_BYTES, twice, 1);
	madeup_map(machine, parent, USER_BASE, huge, 2);
	for (uint64_t i = 0; i < 12; i++)
		madeup_map(machine, child, USER_BASE + i * PAGE_BYTES, huge + 100 + i, 1);
	ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 512, [LINE_PROCESS_FILE] = 1);
	assert_sizes(machine, 1, 0, 2, bytes_of(1));
	assert_sizes(machine, 2, 500, 12, bytes_of(506));
	assert_sizes(machine, 3, 0, 12, bytes_of(6));
}

/* 100 adjacent PFNs at adjacent addresses, from entry `index` on. Returns the first. */
static uint64_t map_run(struct madeup *machine, uint64_t mm, uint64_t index)
{
	const uint64_t first = map_new(machine, mm, index, USE_ANON);

	for (uint64_t i = 1; i < 100; i++)
		assert_int_equal(map_new(machine, mm, index + i, USE_ANON), first + i);
	return first;
}

static void test_runs_of_frames_that_are_partly_shared(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t one = madeup_process(machine, 2), other = madeup_process(machine, 3), first;

	madeup_entry(machine, one, USER_BASE, 1);
	first = map_run(machine, one, 3);
	for (uint64_t i = 21; i < 61; i++)
		*madeup_map(machine, other, USER_BASE + i * PAGE_BYTES, first + i, 1) ^=
			i % 3 ? ENTRY_ACCESSED : 0;
	ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 100);
	assert_sizes(machine, 2, 60, 40, bytes_of(80));
	assert_sizes(machine, 3, 0, 40, bytes_of(20));
}

static void test_one_odd_entry_ends_a_run(void **state)
{
	for (uint64_t odd = 0; odd < 100; odd += 11) {
		AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
		uint64_t mm = madeup_process(machine, 2);
		uint64_t *entries = madeup_entry(machine, mm, USER_BASE, 1);

		map_run(machine, mm, 0);
		entries[odd] |= ENTRY_SPECIAL;
		ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 99, [LINE_PROCESS_UNSEEN] = 1);
		assert_sizes(machine, 2, 99, 0, bytes_of(99));
	}
}

/* On x86-64 their PFNs are inverted, so entries that ascend map PFNs that descend. */
static void test_inaccessible_entries_are_no_run(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t mm = madeup_process(machine, 2);
	uint64_t *entries = madeup_entry(machine, mm, USER_BASE, 1);
	const uint64_t last = map_run(machine, mm, 0) + 99;

	for (uint64_t i = 0; i < 100; i++)
		entries[i] = madeup_inaccessible(machine, last - i, 1);
	ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 100);
	assert_sizes(machine, 2, 100, 0, bytes_of(100));
}

static void test_sevenths_of_a_page_add_up(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t pfn = madeup_block(machine, USE_SHMEM, 0);
	int64_t sum = 0;

	for (uint32_t pid = 2; pid <= 8; pid++)
		madeup_map(machine, madeup_process(machine, pid), USER_BASE, pfn, 1);
	ASSERT_SHEET(machine, [LINE_PROCESS_SHMEM] = 1);
	for (uint32_t pid = 2; pid <= 8; pid++) {
		assert_in_range(madeup_row(machine, pid)->usage.weighted, 585, 586);
		sum += madeup_row(machine, pid)->usage.weighted;
	}
	assert_int_equal(sum, PAGE_BYTES);
}

static void test_an_address_space_counts_once(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t mm = madeup_space(machine);

	madeup_thread(machine, 5, 0); /* a leader that has ended */
	madeup_thread(machine, 7, mm);
	madeup_thread(machine, 5, mm);
	madeup_thread(machine, 5, mm);
	madeup_thread(machine, 6, 0); /* a kernel thread */
	for (uint64_t i = 0; i < 6; i++)
		map_new(machine, mm, i, USE_ANON);
	ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 6);
	assert_int_equal(machine->snapshot->processes.count, 3);
	assert_sizes(machine, 5, 3, 0, bytes_of(3));
	assert_sizes(machine, 7, 3, 0, bytes_of(3));
}

static void test_entries_that_are_not_plainly_present(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t mm = madeup_process(machine, 2), small = madeup_block(machine, USE_ANON, 0);
	uint64_t huge = madeup_block(machine, USE_ANON, HUGE_ORDER);
	uint64_t zero = madeup_block(machine, USE_RESERVED, 0);
	uint64_t *entry = madeup_map(machine, mm, USER_BASE, small, 1);

	entry[0] = madeup_inaccessible(machine, small, 1);
	entry[1] = madeup_swapped(machine, 0, 77);
	entry[2] = madeup_swapped(machine, 3, 77);
	entry[3] = madeup_swapped(machine, 30, 77); /* being migrated */
#ifndef ENTRY_CONTIGUOUS			    /* x86 */
	entry[4] = ENTRY_ACCESSED | ENTRY_DIRTY;
#endif
	entry[5] = madeup_leaf(zero, 1) | ENTRY_SPECIAL;
	entry[6] = madeup_leaf(0xfee00, 1); /* a device */
	entry = madeup_map(machine, mm, USER_BASE + HUGE_BYTES, huge, 2);
	*entry = madeup_inaccessible(machine, huge, 2);

	ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 513, [LINE_KERNEL_BOOT] = 1);
	assert_sizes(machine, 2, 513, 0, bytes_of(513));
	assert_int_equal(madeup_row(machine, 2)->usage.swap, bytes_of(2));
}

static void test_most_levels_and_many_tables(void **state)
{
	const struct ram_range ram[] = { { 0, MADEUP_PAGES, 0 }, { 0 } };
	AUTO(madeup_free) struct madeup *machine = madeup_new_with(dialect_of(state), 5, ram);
	uint64_t mm = madeup_process(machine, 2);

	for (uint64_t i = 0; i < 100; i++) {
		map_new(machine, mm, i * HUGE_PAGES, USE_ANON);
		madeup_map(machine, mm, (250 - i) << level_shift(TABLE_LEVELS_MAX),
			   madeup_block(machine, USE_FILE, 0), 1);
	}
	ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 100, [LINE_PROCESS_FILE] = 100);
	assert_sizes(machine, 2, 200, 0, bytes_of(200));
}

static void test_a_mapping_gets_its_own_pages(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t mm = machine->self.mm, vma = madeup_object(machine, 64);
	const struct process *row;

	madeup_set(machine, vma, "vm_area_struct.vm_mm", mm);
	madeup_set(machine, vma, "vm_area_struct.vm_start", USER_BASE + 10 * PAGE_BYTES);
	madeup_set(machine, vma, "vm_area_struct.vm_end", USER_BASE + 30 * PAGE_BYTES);
	madeup_set(machine, mm + madeup_value(machine, "mm_struct.mm_mt"), "maple_tree.ma_root",
		   vma);
	madeup_set(machine, mm, "mm_struct.map_count", 1);
	madeup_map(machine, mm, USER_BASE, madeup_block(machine, USE_ANON, HUGE_ORDER), 2);
	machine->options.verbose = true;
	ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 512);
	assert_sizes(machine, 1, 512, 0, bytes_of(512));
	row = madeup_row(machine, 1);
	assert_int_equal(row->mappings.count, 1);
	assert_int_equal(row->mappings.items[0].usage.unique, bytes_of(20));
}

static void test_too_small_a_budget_leaves_sizes_unknown(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	const struct usage *usage;

	map_new(machine, madeup_process(machine, 2), 0, USE_ANON);
	machine->options.budget_bytes = marks_memory_need(&machine->geometry) - 1;
	assert_int_equal(madeup_census(machine)->sheet.lines[LINE_PROCESS_ANON], PAGE_BYTES);
	usage = &madeup_row(machine, 2)->usage;
	assert_true(usage->unique == UNKNOWN && usage->shared == UNKNOWN &&
		    usage->weighted == UNKNOWN);
	assert_int_equal(usage->virtual, PAGE_BYTES);
	assert_int_equal(madeup_row(machine, 2)->resident, PAGE_BYTES);
}

static void test_a_process_that_is_gone_has_no_row(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t ended = madeup_process(machine, 2), reused = madeup_process(machine, 3);

	madeup_set(machine, ended, "mm_struct.mm_users", 0);
	if (ROOT_HAS_OWNER)
		madeup_set(machine, reused, "mm_struct.pgd",
			   madeup_get(machine, ended, "mm_struct.pgd"));
	else
		madeup_set(machine, reused, "mm_struct.pgd", 0);
	madeup_thread(machine, 4, geometry_direct(&machine->geometry, MADEUP_PAGES + 1));
	assert_int_equal(madeup_census(machine)->processes.count, 1);
	assert_sizes(machine, 1, 0, 0, 0);
}

static uint64_t table_under(struct madeup *machine, uint64_t mm, unsigned int level)
{
	return (*madeup_entry(machine, mm, USER_BASE, level) & ENTRY_ADDRESS_MASK) >> PAGE_SHIFT;
}

static void test_what_is_no_longer_a_table_is_not_copied(void **state)
{
	for (unsigned int level = 2; level <= 4; level++) {
		AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
		uint64_t mm = madeup_process(machine, 2), table;
		/* Where the kernel gives upper tables no type, any plain allocation could be one.
		 */
		bool untyped = level == 4 && machine->dialect != LINUX_7;

		map_new(machine, mm, 0, USE_ANON);
		table = table_under(machine, mm, level);
		machine->forbidden = (struct pfn_range){ table, table + 1 };
		for (enum use use = 0; use < USE_COUNT; use++) {
			if (use == USE_TABLE || use == USE_HUGETLB ||
			    (untyped &&
			     (use == USE_PLAIN || use == USE_COMPOUND || use == USE_CHARGED)))
				continue;
			madeup_describe(machine, table, use, 0);
			assert_int_equal(madeup_census(machine)->sheet.lines[LINE_PROCESS_UNSEEN],
					 PAGE_BYTES);
			assert_sizes(machine, 2, 0, 0, 0);
		}
	}
}

static void reuse_table(struct madeup *machine, UNUSED const struct kmem_read *read)
{
	madeup_describe(machine, machine->victim, USE_FILE, 0);
	machine->meddle = NULL;
}

static void reuse_table_once_copied(struct madeup *machine, const struct kmem_read *read)
{
	if (read->address == geometry_direct(&machine->geometry, machine->victim))
		machine->meddle = reuse_table;
}

static void test_a_table_that_is_reused_under_the_copy_is_dropped(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t mm = madeup_process(machine, 2);

	map_new(machine, mm, 0, USE_ANON);
	map_new(machine, mm, HUGE_PAGES, USE_ANON);
	machine->victim = table_under(machine, mm, 2);
	machine->meddle = reuse_table_once_copied;
	ASSERT_SHEET(machine, [LINE_PROCESS_ANON] = 1, [LINE_PROCESS_UNSEEN] = 1,
		     [LINE_CACHE_FILE] = 1, [LINE_KERNEL_PAGE_TABLES] = -1);
	assert_sizes(machine, 2, 1, 0, PAGE_BYTES);
}

static void test_pages_freed_after_the_walk_are_not_charged(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t mm = madeup_process(machine, 2), shared = map_new(machine, mm, 0, USE_FILE);

	madeup_map(machine, machine->self.mm, USER_BASE, shared, 1);
	madeup_describe(machine, shared, USE_FILE, 0);
	madeup_describe(machine, map_new(machine, mm, 1, USE_ANON), USE_BUDDY, 0);
	madeup_describe(machine, map_new(machine, mm, 2, USE_ANON), USE_SLAB, 0);
	ASSERT_SHEET(machine, [LINE_CACHE_FILE] = 1, [LINE_KERNEL_SLAB] = 1);
	assert_sizes(machine, 1, 0, 0, 0);
	assert_sizes(machine, 2, 0, 0, 0);
}

static void test_a_table_that_points_at_itself_ends(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t mm = madeup_process(machine, 2), *root = madeup_entry(machine, mm, 0, 4);
	uint64_t pfn = madeup_block(machine, USE_TABLE, 0);
	uint64_t *entries = madeup_at(machine, geometry_direct(&machine->geometry, pfn));

	for (size_t i = 0; i < TABLE_ENTRIES; i++)
		root[i / 2] = entries[i] = pfn << PAGE_SHIFT | MADEUP_TABLE_BITS;
	madeup_set(machine, mm, "mm_struct.pgtables_bytes", INT64_MAX);
	ASSERT_SHEET(machine, [LINE_KERNEL_PAGE_TABLES] = 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_EACH_DIALECT(test_mapped_pages_by_kind),
		IN_EACH_DIALECT(test_partly_mapped_folios),
		IN_EACH_DIALECT(test_shared_pages_are_divided),
		IN_EACH_DIALECT(test_runs_of_frames_that_are_partly_shared),
		IN_EACH_DIALECT(test_one_odd_entry_ends_a_run),
		IN_EACH_DIALECT(test_inaccessible_entries_are_no_run),
		IN_EACH_DIALECT(test_sevenths_of_a_page_add_up),
		IN_EACH_DIALECT(test_an_address_space_counts_once),
		IN_EACH_DIALECT(test_entries_that_are_not_plainly_present),
		IN_EACH_DIALECT(test_most_levels_and_many_tables),
		IN_EACH_DIALECT(test_a_mapping_gets_its_own_pages),
		IN_EACH_DIALECT(test_too_small_a_budget_leaves_sizes_unknown),
		IN_EACH_DIALECT(test_a_process_that_is_gone_has_no_row),
		IN_EACH_DIALECT(test_what_is_no_longer_a_table_is_not_copied),
		IN_EACH_DIALECT(test_a_table_that_is_reused_under_the_copy_is_dropped),
		IN_EACH_DIALECT(test_pages_freed_after_the_walk_are_not_charged),
		IN_EACH_DIALECT(test_a_table_that_points_at_itself_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
