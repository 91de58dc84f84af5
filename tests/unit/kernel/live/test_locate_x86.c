// SPDX-License-Identifier: MIT
/* The address bits of x86-64's entries, in confidential guests. */
#include "account/madeup.h"

#include "account/madeup_entries.h"
#include "base/cleanup.h"
#include "kernel/live/locate.h"

/* `physical_mask` as the kernel has it, and the bit that it sets in every private entry. */
static void assert_calibrates(uint64_t physical_mask, uint64_t encrypted)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(LINUX_6_12);
	const uint64_t mm = machine->self.mm;
	const struct calibration known = {
		.self = machine->self,
		.anon = { USER_BASE, madeup_block(machine, USE_ANON, 0) },
		.shmem = { USER_BASE + PAGE_BYTES, madeup_block(machine, USE_SHMEM, 0) },
	};

	madeup_map(machine, mm, known.anon.address, known.anon.pfn, 1);
	*madeup_map(machine, mm, known.shmem.address, known.shmem.pfn, 1) =
		(madeup_inaccessible(machine, known.shmem.pfn, 1) & physical_mask) | encrypted;
	for (unsigned int level = 1; level <= 4; level++)
		*madeup_entry(machine, mm, USER_BASE, level) |= encrypted;

	assert_int_equal(locator_x86.tables(&machine->kmem, &known, &machine->geometry), 0);
	assert_int_equal(machine->geometry.entries.pfn_mask, ENTRY_ADDRESS_MASK & physical_mask);
	assert_null(census_prove(&machine->kmem, &machine->geometry, &known));
}

static void test_a_plain_machine(UNUSED void **state)
{
	assert_calibrates((1ULL << 52) - 1, 0);
}

static void test_tdx_and_vtom_shrink_the_mask(UNUSED void **state)
{
	assert_calibrates((1ULL << 51) - 1, 0);
	assert_calibrates((1ULL << 47) - 1, 0);
	assert_calibrates((1ULL << 39) - 1, 0);
}

static void test_sev_takes_one_bit_out_of_it(UNUSED void **state)
{
	assert_calibrates(((1ULL << 52) - 1) & ~(1ULL << 47), 1ULL << 47);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_plain_machine),
		cmocka_unit_test(test_tdx_and_vtom_shrink_the_mask),
		cmocka_unit_test(test_sev_takes_one_bit_out_of_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
