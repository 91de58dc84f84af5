// SPDX-License-Identifier: MIT
/* Online RAM from iomem, the zones and the memory blocks. */
#include "kernel/fake_root.h"

#include "base/cleanup.h"
#include "kernel/proc/ram.h"

#define BLOCKS "sys/devices/system/memory/"
#define BLOCK 0x8000
#define FOUR_BLOCKS "00000000-1fffffff : System RAM\n"
#define ZONE(id, start, span, pages)                                                               \
	{                                                                                          \
		.node = (id), .start_pfn = (start), .spanned = (span), .present = (pages)          \
	}

static int read_ram(const char *root, const char *iomem, const struct zone *zones,
		    struct geometry *out)
{
	AUTO(counters_free) struct counters counters = { 0 };

	for (; zones->present; zones++)
		*ARRAY_PUSH(&counters.zones) = *zones;
	fake_file(root, iomem, "proc/iomem");
	return ram_read(root, &counters, out);
}

/* Both lists end with an empty item. Returns the kernel's image. */
static struct pfn_range assert_ram(const char *root, const char *iomem, const struct zone *zones,
				   const struct ram_range *expected)
{
	AUTO(geometry_free) struct geometry geometry = { 0 };

	assert_int_equal(read_ram(root, iomem, zones, &geometry), 0);
	ARRAY_FOR_EACH(range, &geometry.ram) {
		assert_int_equal(range->start, expected->start);
		assert_int_equal(range->end, expected->end);
		assert_int_equal(range->node, expected->node);
		if (expected->end)
			expected++;
	}
	assert_int_equal(expected->end, 0);
	return geometry.image;
}

/* A character for each block: its node, or '-' if it is offline. */
static void write_blocks(const char *root, const char *blocks)
{
	fake_file(root, "8000000\n", BLOCKS "block_size_bytes");
	for (int i = 0; blocks[i]; i++) {
		fake_file(root, blocks[i] == '-' ? "offline\n" : "online\n",
			  BLOCKS "memory%d/state", i);
		fake_file(root, "", BLOCKS "memory%d/node%c", i, blocks[i]);
	}
}

static void test_holes_partial_pages_and_hotplugged_ram(void **state)
{
	struct pfn_range image = assert_ram(
		*state,
		"00000000-00000fff : Reserved\n"
		"00001000-0009fbff : System RAM\n"
		"00100000-07ffffff : System RAM\n"
		"  01000000-01ffffff : Kernel code\n"
		"  02400000-024ff7ff : Kernel bss\n"
		"fee00000-fee00fff : Local APIC\n"
		"100000000-107ffffff : dax0.0\n"
		"  100000000-107ffffff : System RAM (kmem)\n"
		"108000000-10f",
		(struct zone[]){ ZONE(0, 1, 4095, 3998),
				 ZONE(0, 4096, BLOCK - 4096, BLOCK - 4096),
				 ZONE(1, 0x100000, BLOCK, BLOCK),
				 { 0 } },
		(struct ram_range[]){
			{ 1, 0x9f, 0 }, { 0x100, BLOCK, 0 }, { 0x100000, 0x108000, 1 }, { 0 } });

	assert_int_equal(image.start, 0x1000);
	assert_int_equal(image.end, 0x2500);
}

static void test_arm64_counts_what_the_firmware_keeps(void **state)
{
	struct pfn_range image = assert_ram(
		*state,
		"40000000-47ffffff : System RAM\n"
		"  40210000-4186ffff : Kernel code\n"
		"  41870000-41ebffff : reserved\n"
		"  41ec0000-4221ffff : Kernel data\n"
		"50000000-500fffff : reserved\n",
		(struct zone[]){ ZONE(0, 0x40000, 0x10100, BLOCK + 0x100), { 0 } },
		(struct ram_range[]){ { 0x40000, 0x48000, 0 }, { 0x50000, 0x50100, 0 }, { 0 } });

	assert_int_equal(image.start, 0x40210);
	assert_int_equal(image.end, 0x42220);
}

static void test_offline_blocks_are_left_out(void **state)
{
	write_blocks(*state, "0-0-");
	assert_ram(*state, FOUR_BLOCKS, (struct zone[]){ ZONE(0, 0, 3 * BLOCK, 2 * BLOCK), { 0 } },
		   (struct ram_range[]){ { 0, BLOCK, 0 }, { 2 * BLOCK, 3 * BLOCK, 0 }, { 0 } });
}

static void test_interleaved_nodes(void **state)
{
	write_blocks(*state, "0110");
	assert_ram(*state, FOUR_BLOCKS,
		   (struct zone[]){ ZONE(0, 0, 4 * BLOCK, 2 * BLOCK),
				    ZONE(1, BLOCK, 2 * BLOCK, 2 * BLOCK),
				    { 0 } },
		   (struct ram_range[]){ { 0, BLOCK, 0 },
					 { BLOCK, 3 * BLOCK, 1 },
					 { 3 * BLOCK, 4 * BLOCK, 0 },
					 { 0 } });
}

static void test_hidden_addresses_name_the_capability(void **state)
{
	AUTO(capture_close) struct capture errors;
	struct geometry geometry = { 0 };
	int err;

	capture_open_stderr(&errors);
	err = read_ram(*state, "00000000-00000000 : System RAM\n",
		       (struct zone[]){ ZONE(0, 0, BLOCK, BLOCK), { 0 } }, &geometry);
	assert_contains(capture_text(&errors), "CAP_SYS_ADMIN");
	assert_int_equal(err, ERR_UNSUPPORTED);
}

static void test_a_petabyte_without_blocks_is_refused(void **state)
{
	AUTO(capture_close) struct capture errors;
	struct geometry geometry = { 0 };
	int err;

	write_blocks(*state, "0");
	capture_open_stderr(&errors);
	err = read_ram(*state, "0-3ffffffffffff : System RAM\n",
		       (struct zone[]){ ZONE(0, 0, INT64_C(1) << 38, BLOCK), { 0 } }, &geometry);
	assert_contains(capture_text(&errors), "lacks much of the RAM");
	assert_int_equal(err, -ERANGE);
}

static void test_no_block_is_asked_for_beyond_the_zones(void **state)
{
	write_blocks(*state, "0-0-");
	assert_ram(*state, "0-7fffffffffffffff : System RAM\n",
		   (struct zone[]){ ZONE(0, 0, 4 * BLOCK, 2 * BLOCK), { 0 } },
		   (struct ram_range[]){ { 0, BLOCK, 0 }, { 2 * BLOCK, 3 * BLOCK, 0 }, { 0 } });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FAKE_ROOT(test_holes_partial_pages_and_hotplugged_ram),
		IN_FAKE_ROOT(test_arm64_counts_what_the_firmware_keeps),
		IN_FAKE_ROOT(test_offline_blocks_are_left_out),
		IN_FAKE_ROOT(test_interleaved_nodes),
		IN_FAKE_ROOT(test_hidden_addresses_name_the_capability),
		IN_FAKE_ROOT(test_a_petabyte_without_blocks_is_refused),
		IN_FAKE_ROOT(test_no_block_is_asked_for_beyond_the_zones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
