// SPDX-License-Identifier: MIT
/* arm64's calibration and table entries, against layouts taken from the kernel's headers. */
#include "testing.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "kernel/live/locate.h"
#include "machine/arch_arm64.h"

#define DESCRIPTOR_BYTES 64
#define RAM_START 0x40000
#define RAM_PAGES 0x40000

/* VMEMMAP_START and PAGE_OFFSET. A kernel built for 52 bits keeps both on a CPU that has 48. */
struct layout {
	uint64_t struct_pages;
	uint64_t pages;
};

static const struct layout linux_6_1 = { 0xfffffc0000000000, 0xffff000000000000 };
static const struct layout linux_6_12 = { 0xfffffdffc0000000, 0xffff000000000000 };
static const struct layout linux_6_12_for_52_bits = { 0xffffc1ffc0000000, 0xfff0000000000000 };
static const struct layout linux_6_1_for_39_bits = { 0xfffffffe00000000, 0xffffff8000000000 };

static bool any_field(UNUSED void *root, UNUSED const char *path, struct kmem_field *out)
{
	*out = (struct kmem_field){ .bytes = sizeof(uint64_t) };
	return true;
}

static void read_root(void *root, struct kmem_read *reads, size_t count)
{
	assert_int_equal(count, 1);
	memcpy(reads->to, root, sizeof(uint64_t));
}

/* RAM is mapped from `first_page` on. Gives the address that the locator finds for it. */
static int locate(struct layout layout, uint64_t first_page, uint64_t *found)
{
	uint64_t root = first_page + 123 * PAGE_BYTES;
	uint64_t slot = (first_page - layout.pages) >> PAGE_SHIFT;
	const struct kmem kmem = { .context = &root, .read = read_root, .field = any_field };
	AUTO(geometry_free) struct geometry geometry = { .struct_page_bytes = DESCRIPTOR_BYTES };
	int err;

	geometry.vmemmap = layout.struct_pages + (slot - RAM_START) * DESCRIPTOR_BYTES;
	*ARRAY_PUSH(&geometry.ram) = (struct ram_range){ RAM_START, RAM_START + RAM_PAGES, 0 };
	err = locator_arm64.direct_map(&kmem, &(struct calibration){ .self.mm = 1 }, &geometry);
	*found = geometry_direct(&geometry, RAM_START);
	return err;
}

static void test_the_direct_map_is_found_wherever_kaslr_puts_it(UNUSED void **state)
{
	const struct layout layouts[] = { linux_6_1, linux_6_12, linux_6_12_for_52_bits };
	const uint64_t places[] = { 0xffff000000000000, 0xffff3a7c40000000, 0xffff7fffc0000000 };

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(places); j++) {
			uint64_t found;

			assert_int_equal(locate(layouts[i], places[j], &found), 0);
			assert_int_equal(found, places[j]);
		}
	}
}

static void assert_refused(struct layout layout, const char *cause)
{
	AUTO(capture_close) struct capture errors;
	uint64_t found;
	int err;

	capture_open_stderr(&errors);
	err = locate(layout, layout.pages, &found);
	assert_contains(capture_text(&errors), cause);
	assert_int_equal(err, ERR_UNSUPPORTED);
}

static void test_other_layouts_are_refused(UNUSED void **state)
{
	assert_refused(linux_6_12_for_52_bits, "52 bits");
	assert_refused(linux_6_1_for_39_bits, "fewer than 48 bits");
	assert_refused((struct layout){ 0xfffff80000000000, linux_6_1.pages }, "no known layout");
}

static void test_entries_of_linux_6_12(UNUSED void **state)
{
	const struct entry_format format = { ENTRY_ADDRESS_MASK, 1 << 11, 6 };
	static const struct {
		uint64_t entry;
		unsigned int level;
		enum entry_kind kind;
	} cases[] = {
		{ 0x0800000040200003, 2, ENTRY_KIND_TABLE },
		{ 0x00e8000040200f43, 1, ENTRY_KIND_PAGE },
		{ 0x00f8000040200f43, 1, ENTRY_KIND_PAGE }, /* in a contiguous run */
		{ 0x00e8000040200f41, 2, ENTRY_KIND_PAGE }, /* a block */
		{ 0x0060000040200f82, 1, ENTRY_KIND_PAGE }, /* PROT_NONE */
		{ 0x0160000040200fc3, 1, ENTRY_KIND_NONE }, /* the zero page */
		{ 0x0000000040200040, 1, ENTRY_KIND_SWAP },
		{ 0x0000000040200700, 1, ENTRY_KIND_NONE }, /* being migrated */
		{ 0, 1, ENTRY_KIND_NONE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t pfn;

		assert_int_equal(entry_decode(cases[i].entry, cases[i].level, format, &pfn),
				 cases[i].kind);
		if (cases[i].kind == ENTRY_KIND_TABLE || cases[i].kind == ENTRY_KIND_PAGE)
			assert_int_equal(pfn, 0x40200);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_direct_map_is_found_wherever_kaslr_puts_it),
		cmocka_unit_test(test_other_layouts_are_refused),
		cmocka_unit_test(test_entries_of_linux_6_12),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
