// SPDX-License-Identifier: MIT
/* The proof accepts a true layout, and rejects one that is wrong in a single point. */
#include "account/madeup.h"

#include "base/cleanup.h"
#include "machine/arch.h"

static struct calibration calibrate(struct madeup *machine)
{
	struct calibration known = {
		.self = machine->self,
		.anon = { USER_BASE, madeup_block(machine, USE_ANON, 0) },
		.shmem = { USER_BASE + 4 * MIB, madeup_block(machine, USE_SHMEM, 2) + 3 },
	};

	madeup_map(machine, known.self.mm, known.anon.address, known.anon.pfn, 1);
	madeup_map(machine, known.self.mm, known.shmem.address, known.shmem.pfn, 1);
	assert_null(census_prove(&machine->kmem, &machine->geometry, &known));
	return known;
}

static void test_a_misstated_layout_is_rejected(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	const struct calibration known = calibrate(machine);
	bool old = machine->dialect == LINUX_6_1;
	const struct {
		const char *path;
		int error;
	} errors[] = {
		{ "page.mapping", 8 },
		{ "page.mapping", 4096 },
		{ "page._mapcount", 4 },
		{ "page.lru", 16 },
		{ "pageflags.PG_swapbacked", -1 },
		{ "pageflags.PG_head", 1 },
		{ "slab.slab_cache", 8 },
		{ "mm_struct.pgd", 8 },
		{ old ? "pageflags.PG_slab" : "pagetype.PGTY_slab", 5 },
		{ old ? "page.compound_order" : "folio._flags_1", 1 },
#ifndef MADE_UP_ARM64
		{ old ? "page.pt_mm" : "ptdesc.pt_mm", 8 },
#endif
	};

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		machine->misstated = errors[i].path;
		machine->error = errors[i].error;
		if (!census_prove(&machine->kmem, &machine->geometry, &known))
			fail_msg("a wrong %s was accepted", errors[i].path);
	}
	machine->misstated = "page.private";
	machine->error = 0;
	assert_string_equal(census_prove(&machine->kmem, &machine->geometry, &known),
			    "page.private");
}

static void test_a_wrong_geometry_is_rejected(void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
	const struct calibration known = calibrate(machine);
	struct geometry wrong[] = { machine->geometry, machine->geometry, machine->geometry };

	wrong[0].vmemmap += MADEUP_STRUCT_PAGE_BYTES;
	wrong[1].table_levels = TABLE_LEVELS_MAX == 5 ? 5 : 3;
	wrong[2].entries.pfn_mask <<= 1;
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_non_null(census_prove(&machine->kmem, &wrong[i], &known));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_EACH_DIALECT(test_a_misstated_layout_is_rejected),
		IN_EACH_DIALECT(test_a_wrong_geometry_is_rejected),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
