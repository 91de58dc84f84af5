// SPDX-License-Identifier: MIT
/* Made-up machines with what other distributions and hypervisors have, and no guest here does. */
#include "account/madeup.h"

#include <string.h>

#include "account/madeup_entries.h"
#include "base/cleanup.h"

#define LARGE_PAGES (4 * SECTION_PAGES)

static struct madeup *new_large(void **state)
{
	return madeup_new_with(dialect_of(state), 4,
			       (struct ram_range[]){ { 0, LARGE_PAGES, 0 }, { 0 } });
}

static const struct check *free_check(const struct snapshot *snapshot)
{
	assert_string_equal(snapshot->checks.items[0].name, "free");
	return &snapshot->checks.items[0];
}

static void test_free_blocks_of_order_13(void **state)
{
	AUTO(madeup_free) struct madeup *machine = new_large(state);

	for (uint64_t pfn = SECTION_PAGES; pfn < LARGE_PAGES; pfn += 1 << 13)
		madeup_describe(machine, pfn, USE_BUDDY, 13);
	madeup_describe(machine, SECTION_PAGES, USE_PLAIN, 13);
	machine->buddy_order_max = 13;
	ASSERT_SHEET(machine, [LINE_UNACCOUNTED_UNTYPED] = 1 << 13);
	machine->counters.mem_free = machine->snapshot->sheet.lines[LINE_FREE_BUDDY];
	assert_true(free_check(madeup_census(machine))->agrees);

	/* Misread, they look isolated, and the check must not excuse that. */
	machine->buddy_order_max = 10;
	assert_false(free_check(madeup_census(machine))->agrees);
}

static void test_unaccepted_memory_without_a_type(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));

	machine->misstated = "pagetype.PGTY_unaccepted";
	madeup_describe(machine, 2048, USE_PERCPU, 10);
	madeup_describe(machine, 4096, USE_PERCPU, HUGE_ORDER);
	machine->counters.unaccepted = bytes_of(1024);
	/* Reading it would kill a TDX guest. */
	machine->forbidden = (struct pfn_range){ 2048, 2048 + 1024 };
	madeup_thread(machine, 2, geometry_direct(&machine->geometry, 2048 + 700));
	ASSERT_SHEET(machine, [LINE_FREE_UNINITIALISED] = 1024, [LINE_FREE_PERCPU] = HUGE_PAGES);
}

static void test_struct_pages_of_device_memory(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	const uint64_t device_pfn = 1ULL << 28;

	*madeup_entry(machine, machine->kernel_mm,
		      geometry_struct_page(&machine->geometry, device_pfn), 2) =
		madeup_leaf(madeup_block(machine, USE_PLAIN, HUGE_ORDER), 2);
	ASSERT_SHEET(machine, [LINE_KERNEL_MEMMAP] = HUGE_PAGES);
}

static void test_kvm_tables_hide_no_unaccounted_memory(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));

	madeup_block(machine, USE_CHARGED, 6);
	madeup_block(machine, USE_COMPOUND, 7);
	machine->counters.secondary_page_tables = bytes_of(60 + 8);
	machine->counters.iommu_pages = 8;
	ASSERT_SHEET(machine, [LINE_KERNEL_PAGE_TABLES] = 68, [LINE_KERNEL_OTHER] = 4,
		     [LINE_UNACCOUNTED_UNTYPED] = 120);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_EACH_DIALECT(test_free_blocks_of_order_13),
		IN_EACH_DIALECT(test_unaccepted_memory_without_a_type),
		IN_EACH_DIALECT(test_struct_pages_of_device_memory),
		IN_EACH_DIALECT(test_kvm_tables_hide_no_unaccounted_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
