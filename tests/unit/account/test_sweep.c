// SPDX-License-Identifier: MIT
/* Known balance sheets of made-up machines. */
#include "account/madeup.h"

#include <sys/stat.h>

#include "base/cleanup.h"

static void test_each_kind_of_page_has_its_line(void **state)
{
	static const struct {
		enum use use;
		unsigned int order;
		enum line line;
	} kinds[] = {
		{ USE_PERCPU, 0, LINE_FREE_PERCPU },
		{ USE_PERCPU, 3, LINE_FREE_PERCPU },
		{ USE_PERCPU, HUGE_ORDER, LINE_FREE_PERCPU },
		{ USE_ISOLATED, 2, LINE_FREE_ISOLATED },
		{ USE_PLAIN, 0, LINE_UNACCOUNTED_UNTYPED },
		{ USE_PLAIN, 10, LINE_UNACCOUNTED_UNTYPED },
		{ USE_COMPOUND, 3, LINE_UNACCOUNTED_UNTYPED },
		{ USE_RESERVED, 0, LINE_KERNEL_BOOT },
		{ USE_POISONED, 0, LINE_KERNEL_OTHER },
		{ USE_TABLE, 0, LINE_KERNEL_PAGE_TABLES },
		{ USE_BALLOON, 0, LINE_KERNEL_BALLOON },
		{ USE_CHARGED, 1, LINE_KERNEL_OTHER },
		{ USE_SLAB, 0, LINE_KERNEL_SLAB },
		{ USE_SLAB, 3, LINE_KERNEL_SLAB },
		{ USE_ZSMALLOC, 0, LINE_KERNEL_COMPRESSED },
		{ USE_PAGE_POOL, 2, LINE_KERNEL_NETWORK },
		{ USE_HUGETLB, HUGE_ORDER, LINE_KERNEL_HUGETLB_POOL },
		{ USE_SWAP_CACHE, 0, LINE_CACHE_SWAP },
		{ USE_TRUNCATED, 0, LINE_KERNEL_PINNED },
		{ USE_ANON, 0, LINE_KERNEL_PINNED },
		{ USE_ANON, HUGE_ORDER, LINE_KERNEL_PINNED },
		{ USE_FILE, 0, LINE_CACHE_FILE },
		{ USE_FILE, 4, LINE_CACHE_FILE },
		{ USE_SHMEM, 0, LINE_CACHE_SHMEM },
	};
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	int64_t pages[LINE_COUNT] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		madeup_new_file(machine, S_IFREG);
		madeup_block(machine, USE_BUDDY, 2);
		madeup_block(machine, kinds[i].use, kinds[i].order);
		pages[kinds[i].line] += 1 << kinds[i].order;
		assert_sheet(machine, pages);
	}
}

static void test_a_plain_block_ends_at_its_alignment(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));

	madeup_describe(machine, 1024, USE_ISOLATED, 4);
	madeup_describe(machine, 1028, USE_PLAIN, 2);
	ASSERT_SHEET(machine, [LINE_UNACCOUNTED_UNTYPED] = 4, [LINE_FREE_ISOLATED] = 12);
}

static void test_the_image_is_told_from_other_reservations(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));

	machine->geometry.image = (struct pfn_range){ 1002, 1005 };
	for (uint64_t pfn = 1000; pfn < 1010; pfn++)
		madeup_describe(machine, pfn, pfn == 1003 ? USE_BUDDY : USE_RESERVED, 0);
	ASSERT_SHEET(machine, [LINE_KERNEL_IMAGE] = 2, [LINE_KERNEL_BOOT] = 7);
}

static void test_a_block_device_caches_buffers(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));

	madeup_block(machine, USE_FILE, 1);
	madeup_new_file(machine, S_IFBLK);
	madeup_block(machine, USE_FILE, 3);
	ASSERT_SHEET(machine, [LINE_CACHE_FILE] = 2, [LINE_CACHE_BUFFERS] = 8);
}

static void test_a_mapping_outside_its_inode(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	uint64_t device;

	madeup_new_file(machine, S_IFBLK);
	device = madeup_get(machine, machine->file, "address_space.host");
	madeup_new_file(machine, S_IFREG);
	madeup_set(machine, madeup_get(machine, machine->file, "address_space.host"),
		   "inode.i_mapping", 0);
	madeup_set(machine, machine->file, "address_space.host", device);
	madeup_block(machine, USE_FILE, 3);
	ASSERT_SHEET(machine, [LINE_CACHE_BUFFERS] = 8);
}

static void test_a_full_file_table_loses_no_page(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	const uint64_t small_files = 6000, inodes = 1024;
	const int64_t *lines;

	machine->options.budget_bytes = 0;
	machine->next_pfn = 2048;
	madeup_new_file(machine, S_IFBLK);
	madeup_block(machine, USE_FILE, 5);
	/* Free PFNs read as address spaces without an inode. */
	for (uint64_t i = 0; i < small_files; i++) {
		machine->file = geometry_direct(&machine->geometry, inodes) + 8 * i;
		madeup_block(machine, i % 3 ? USE_FILE : USE_SHMEM, 0);
	}
	lines = madeup_census(machine)->sheet.lines;
	assert_int_equal(lines[LINE_CACHE_BUFFERS], bytes_of(32));
	assert_int_equal(lines[LINE_CACHE_FILE], bytes_of(4000));
	assert_int_equal(lines[LINE_CACHE_SHMEM], bytes_of(2000));
}

static void test_nodes_and_holes(void **state)
{
	const uint64_t far = 3 * SECTION_PAGES;
	const struct ram_range ram[] = { { 1, 159, 0 },
					 { 256, 2048, 0 },
					 { 2048, 4096, 2 },
					 { far - 512, far + 512, 0 },
					 { 0 } };
	AUTO(madeup_free) struct madeup *machine = madeup_new_with(dialect_of(state), 4, ram);
	const struct node *nodes;

	madeup_describe(machine, 160, USE_SLAB, 3); /* in the hole */
	madeup_describe(machine, 2048, USE_FILE, 3);
	for (uint64_t i = 0; i < 4; i++) {
		madeup_describe(machine, far - 2 + i, USE_ANON, 0);
		madeup_map(machine, machine->self.mm, USER_BASE + i * PAGE_BYTES, far - 2 + i, 1);
	}
	ASSERT_SHEET(machine, [LINE_CACHE_FILE] = 8, [LINE_PROCESS_ANON] = 4);

	nodes = machine->snapshot->nodes.items;
	assert_int_equal(machine->snapshot->nodes.count, 2);
	assert_int_equal(nodes[0].sheet.lines[LINE_PROCESS_ANON], bytes_of(4));
	assert_int_equal(nodes[1].id, 2);
	assert_int_equal(nodes[1].sheet.physical, bytes_of(2048));
	assert_int_equal(nodes[1].sheet.lines[LINE_CACHE_FILE], bytes_of(8));
}

static void test_an_unreadable_section_is_unread(void **state)
{
	const struct ram_range ram[] = { { SECTION_PAGES - 1000, SECTION_PAGES + 700, 0 }, { 0 } };
	AUTO(madeup_free) struct madeup *machine = madeup_new_with(dialect_of(state), 4, ram);

	machine->unreadable = (struct pfn_range){ SECTION_PAGES, 2 * SECTION_PAGES };
	madeup_describe(machine, SECTION_PAGES - 1, USE_FILE, 0);
	ASSERT_SHEET(machine, [LINE_UNACCOUNTED_UNREAD] = 700, [LINE_CACHE_FILE] = 1);
}

static void test_zones_that_differ_from_ram_show(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));

	machine->counters.zones.items[0].present = MADEUP_PAGES + 5;
	ASSERT_SHEET(machine, [LINE_UNACCOUNTED_UNREAD] = 5);
	machine->counters.zones.items[0].present = MADEUP_PAGES - 7;
	assert_int_equal(madeup_census(machine)->sheet.over_accounted, bytes_of(7));
}

static void test_an_impossible_order_swallows_nothing(void **state)
{
	static const uint64_t orders[] = { 12, 19, 64, UINT64_MAX };
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));

	madeup_describe(machine, 4097, USE_FILE, 0);
	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		madeup_set(machine, geometry_struct_page(&machine->geometry, 4096), "page.private",
			   orders[i]);
		ASSERT_SHEET(machine, [LINE_CACHE_FILE] = 1);
	}
	madeup_set(machine, geometry_struct_page(&machine->geometry, 4095), "page.private", 2);
	ASSERT_SHEET(machine, [LINE_CACHE_FILE] = 1);
}

static uint64_t first_pfn_after_forming;

static void form_folio_behind_the_sweep(struct madeup *machine, const struct kmem_read *read)
{
	if (read->address > geometry_struct_page(&machine->geometry, machine->victim)) {
		madeup_describe(machine, machine->victim, USE_FILE, 10);
		first_pfn_after_forming =
			(read->address - machine->geometry.vmemmap) / MADEUP_STRUCT_PAGE_BYTES;
		machine->meddle = NULL;
	}
}

static void test_a_folio_that_forms_under_the_sweep_is_recognised(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	const int64_t *lines;

	machine->victim = 4096;
	machine->meddle = form_folio_behind_the_sweep;
	lines = madeup_census(machine)->sheet.lines;
	assert_in_range(first_pfn_after_forming, 4096 + 1, 4096 + 1023);
	assert_int_equal(lines[LINE_CACHE_FILE], bytes_of(4096 + 1024 - first_pfn_after_forming));
	assert_int_equal(lines[LINE_UNACCOUNTED_UNREAD], 0);
}

static void finish_folio_when_reread(struct madeup *machine, const struct kmem_read *read)
{
	if (read->address == geometry_struct_page(&machine->geometry, machine->victim))
		madeup_describe(machine, machine->victim, USE_FILE, 1);
}

static void test_a_head_that_was_copied_too_early_is_read_again(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));

	machine->victim = 4098;
	machine->meddle = finish_folio_when_reread;
	madeup_describe(machine, machine->victim, USE_FILE, 1);
	madeup_describe(machine, machine->victim, USE_BUDDY, 0);
	ASSERT_SHEET(machine, [LINE_CACHE_FILE] = 1);
}

/* Returns our memory cgroup, which leads to the node unless `node` is 0. */
static uint64_t add_memcg(struct madeup *machine, uint64_t parent, uint64_t node)
{
	uint64_t memcg = madeup_object(machine, 64), per_node = madeup_object(machine, 64);

	madeup_set(machine, memcg, "cgroup_subsys_state.parent", parent);
	madeup_set(machine, memcg, "mem_cgroup.nodeinfo", per_node);
	madeup_set(machine, per_node, "mem_cgroup_per_node.lruvec.pgdat", node);
	machine->roots.memcg = memcg;
	return memcg;
}

static void test_the_deferred_boundary(UNUSED void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(LINUX_7);
	uint64_t node = madeup_object(machine, 64), root;

	machine->lazy = true;
	root = add_memcg(machine, 0, node);
	madeup_set(machine, node, "pglist_data.first_deferred_pfn", UINT64_MAX);
	ASSERT_SHEET(machine, 0);

	madeup_set(machine, node, "pglist_data.first_deferred_pfn", MADEUP_PAGES - 3000);
	madeup_set(machine, node, "pglist_data.deferred_pages", 2900);
	machine->unreadable = (struct pfn_range){ MADEUP_PAGES - 3000, MADEUP_PAGES };
	ASSERT_SHEET(machine, [LINE_FREE_UNINITIALISED] = 2900, [LINE_KERNEL_BOOT] = 100);

	/* A cgroup learns of a node only when it first has pages there. */
	add_memcg(machine, add_memcg(machine, root, 0), 0);
	ASSERT_SHEET(machine, [LINE_FREE_UNINITIALISED] = 2900, [LINE_KERNEL_BOOT] = 100);

	madeup_set(machine, node, "pglist_data.deferred_pages", 3010);
	assert_int_equal(madeup_census(machine)->sheet.over_accounted, bytes_of(10));
}

static void test_a_missing_field_is_named(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	AUTO(capture_close) struct capture errors;
	int err;

	machine->misstated = "page._refcount";
	capture_open_stderr(&errors);
	err = madeup_try_census(machine);
	assert_contains(capture_text(&errors), "page._refcount");
	assert_int_equal(err, ERR_UNSUPPORTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_EACH_DIALECT(test_each_kind_of_page_has_its_line),
		IN_EACH_DIALECT(test_a_plain_block_ends_at_its_alignment),
		IN_EACH_DIALECT(test_the_image_is_told_from_other_reservations),
		IN_EACH_DIALECT(test_a_block_device_caches_buffers),
		IN_EACH_DIALECT(test_a_mapping_outside_its_inode),
		IN_EACH_DIALECT(test_a_full_file_table_loses_no_page),
		IN_EACH_DIALECT(test_nodes_and_holes),
		IN_EACH_DIALECT(test_an_unreadable_section_is_unread),
		IN_EACH_DIALECT(test_zones_that_differ_from_ram_show),
		IN_EACH_DIALECT(test_an_impossible_order_swallows_nothing),
		IN_EACH_DIALECT(test_a_folio_that_forms_under_the_sweep_is_recognised),
		IN_EACH_DIALECT(test_a_head_that_was_copied_too_early_is_read_again),
		cmocka_unit_test(test_the_deferred_boundary),
		IN_EACH_DIALECT(test_a_missing_field_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
