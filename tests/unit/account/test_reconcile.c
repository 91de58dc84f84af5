// SPDX-License-Identifier: MIT
/* The reconciler, against made-up records of two sections and a hole. */
#include "testing.h"

#include "account/reconcile.h"
#include "base/cleanup.h"
#include "machine/geometry.h"

#define PAGE_RECORD 7U
#define OBJECT_BIT 0x100U
#define OBJECT_RECORD (OBJECT_BIT | 9U)
#define FRESH_RECORD 11U
#define HOLE_PFN (2 * SECTION_PAGES)

struct fake {
	uint32_t records[HOLE_PFN];
	int sweeps;
	uint64_t repaired;
	struct page_owners owners;
};

static void begin(void *context)
{
	((struct fake *)context)->sweeps++;
}

static const uint32_t *section(void *context, uint64_t number)
{
	return number < 2 ? &((struct fake *)context)->records[number * SECTION_PAGES] : NULL;
}

static bool drop(void *context, uint64_t pfn, uint32_t record)
{
	struct fake *fake = context;

	assert_int_equal(fake->records[pfn], record);
	if (record != FRESH_RECORD)
		fake->records[pfn] = 0;
	return record != FRESH_RECORD;
}

static bool describe(UNUSED void *context, uint32_t record, struct page_owner *out)
{
	*out = (struct page_owner){ .kind = OWNER_PROCESS, .pid = record };
	return true;
}

static void end(void *context, uint64_t repaired)
{
	((struct fake *)context)->repaired = repaired;
}

static struct fake *fake_new(uint32_t slab_bit)
{
	struct fake *fake = calloc(1, sizeof(*fake));

	assert_non_null(fake);
	fake->owners = (struct page_owners){ fake, slab_bit, begin, section, drop, describe, end };
	return fake;
}

static void sweep(struct fake *fake, uint64_t pfn, uint64_t pages, enum line line)
{
	AUTO(reconciler_free) struct reconciler *reconciler = NULL;
	int sweeps = fake->sweeps;

	assert_int_equal(reconciler_new(&fake->owners, &reconciler), 0);
	assert_int_equal(fake->sweeps, sweeps + 1);
	reconcile_block(reconciler, pfn, pages, line);
	reconcile_finish(reconciler);
}

static void test_each_line_keeps_the_records_that_can_be_right(UNUSED void **state)
{
	static const struct {
		enum line line;
		uint32_t slab_bit, page, object, repaired;
	} cases[] = {
		{ LINE_FREE_BUDDY, OBJECT_BIT, 0, 0, 2 },
		{ LINE_FREE_PERCPU, OBJECT_BIT, 0, 0, 2 },
		{ LINE_KERNEL_SLAB, OBJECT_BIT, 0, OBJECT_RECORD, 0 },
		{ LINE_KERNEL_SLAB, 0, PAGE_RECORD, OBJECT_RECORD, 0 },
		{ LINE_PROCESS_ANON, OBJECT_BIT, PAGE_RECORD, 0, 1 },
		{ LINE_CACHE_FILE, OBJECT_BIT, PAGE_RECORD, 0, 1 },
		{ LINE_UNACCOUNTED_UNTYPED, OBJECT_BIT, PAGE_RECORD, OBJECT_RECORD, 0 },
		{ LINE_UNACCOUNTED_UNREAD, OBJECT_BIT, PAGE_RECORD, OBJECT_RECORD, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(memory_free) struct fake *fake = fake_new(cases[i].slab_bit);

		fake->records[0] = PAGE_RECORD;
		fake->records[1] = OBJECT_RECORD;
		sweep(fake, 0, 3, cases[i].line);
		assert_int_equal(fake->records[0], cases[i].page);
		assert_int_equal(fake->records[1], cases[i].object);
		assert_int_equal(fake->repaired, cases[i].repaired);
	}
}

static void test_a_run_crosses_sections_and_holes(UNUSED void **state)
{
	AUTO(memory_free) struct fake *fake = fake_new(OBJECT_BIT);

	for (uint64_t pfn = 0; pfn < HOLE_PFN; pfn++)
		fake->records[pfn] = PAGE_RECORD;
	fake->records[SECTION_PAGES] = FRESH_RECORD;
	sweep(fake, SECTION_PAGES - 5, 2 * SECTION_PAGES, LINE_FREE_BUDDY);
	assert_int_equal(fake->records[SECTION_PAGES - 6], PAGE_RECORD);
	assert_int_equal(fake->repaired, 5 + SECTION_PAGES - 1);
}

static void test_only_a_recorded_page_has_an_owner(UNUSED void **state)
{
	AUTO(memory_free) struct fake *fake = fake_new(OBJECT_BIT);
	AUTO(reconciler_free) struct reconciler *reconciler = NULL;
	struct page_owner owner = { 0 };

	fake->records[SECTION_PAGES + 3] = PAGE_RECORD;
	assert_int_equal(reconciler_new(&fake->owners, &reconciler), 0);
	assert_false(reconcile_owner(reconciler, 3, &owner));
	assert_false(reconcile_owner(reconciler, HOLE_PFN + 3, &owner));
	assert_true(reconcile_owner(reconciler, SECTION_PAGES + 3, &owner));
	assert_int_equal(owner.pid, PAGE_RECORD);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_line_keeps_the_records_that_can_be_right),
		cmocka_unit_test(test_a_run_crosses_sections_and_holes),
		cmocka_unit_test(test_only_a_recorded_page_has_an_owner),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
