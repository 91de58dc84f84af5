// SPDX-License-Identifier: MIT
/* The reader and the kernel's containers, sound and broken. */
#include "account/madeup.h"

#include <string.h>

#include "account/decode/containers.h"
#include "account/decode/page.h"
#include "base/cleanup.h"
#include "machine/arch.h"

#define LINK 16 /* the offset of item.link */
#define ITEMS 12
#define MAPLE_LEAF (1 << 3 | 4)
#define MAPLE_GAPS (3 << 3 | 4)
#define XA_NODE 2

struct bench {
	struct madeup *machine;
	struct reader reader;
	struct addresses found;
	uint64_t root;
	uint64_t items[ITEMS];
};

static int set_up(void **state)
{
	struct bench *bench = calloc(1, sizeof(*bench));

	*state = bench;
	if (!bench)
		return -1;
	bench->machine = madeup_new(LINUX_6_12);
	bench->root = madeup_object(bench->machine, 64);
	for (size_t i = 0; i < ITEMS; i++)
		bench->items[i] = madeup_object(bench->machine, 64);
	return reader_init(&bench->reader, &bench->machine->kmem, &bench->machine->geometry);
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	addresses_free(&bench->found);
	reader_destroy(&bench->reader);
	madeup_free(&bench->machine);
	free(bench);
	return 0;
}

static void put(struct bench *bench, uint64_t address, uint64_t word)
{
	memcpy(madeup_at(bench->machine, address), &word, sizeof(word));
}

static void put_slot(struct bench *bench, uint64_t object, const char *path, size_t index,
		     uint64_t word)
{
	put(bench, object + madeup_value(bench->machine, path) + index * sizeof(word), word);
}

/* The first `count` items were found, once each and in order. Readies the next walk. */
static void assert_found(struct bench *bench, size_t count, bool with_failures)
{
	assert_int_equal(bench->found.list.count, count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(bench->found.list.items[i], bench->items[i]);
	assert_int_equal(bench->reader.failures > 0, with_failures);
	assert_null(bench->reader.missing);
	bench->found.list.count = bench->reader.failures = 0;
	reader_forget(&bench->reader);
}

static void collect_list_that_ends_in(struct bench *bench, size_t count, uint64_t end)
{
	uint64_t link = bench->root;

	for (size_t i = 0; i < count; i++) {
		put(bench, link, bench->items[i] + LINK);
		link = bench->items[i] + LINK;
	}
	put(bench, link, end);
	assert_int_equal(collect_list(&bench->reader, bench->root, "item.link", &bench->found), 0);
}

static void test_every_end_of_a_list(void **state)
{
	struct bench *bench = *state;
	const uint64_t ends[] = { bench->root, 0, 7, 0xdead000000000100 };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		for (size_t count = 0; count <= ITEMS; count += 4) {
			collect_list_that_ends_in(bench, count, ends[i]);
			assert_found(bench, count, i == 3);
		}
	}
}

static void test_a_loop_yields_each_item_once(void **state)
{
	struct bench *bench = *state;

	for (size_t count = 1; count <= ITEMS; count++) {
		for (size_t target = 0; target < count; target++) {
			collect_list_that_ends_in(bench, count, bench->items[target] + LINK);
			assert_found(bench, count, true);
		}
	}
}

static uint64_t plant(struct bench *bench, size_t first, size_t end, uint64_t parent)
{
	size_t middle = (first + end) / 2;
	uint64_t node;

	if (first == end)
		return 0;
	node = bench->items[middle] + LINK;
	madeup_set(bench->machine, node, "rb_node.__rb_parent_color", parent | middle % 2);
	madeup_set(bench->machine, node, "rb_node.rb_left", plant(bench, first, middle, node));
	madeup_set(bench->machine, node, "rb_node.rb_right", plant(bench, middle + 1, end, node));
	return node;
}

static void test_a_red_black_tree(void **state)
{
	struct bench *bench = *state;
	uint64_t top = plant(bench, 0, ITEMS, 0);

	put(bench, bench->root, top);
	for (int looped = 0; looped <= 1; looped++) {
		madeup_set(bench->machine, bench->items[0] + LINK, "rb_node.rb_left",
			   looped ? top : 0);
		assert_int_equal(
			collect_rbtree(&bench->reader, bench->root, "item.link", &bench->found), 0);
		assert_found(bench, ITEMS, looped);
	}
}

static void test_a_maple_tree(void **state)
{
	struct bench *bench = *state;
	uint64_t top = madeup_object(bench->machine, 256), leaf = 0;

	madeup_set(bench->machine, bench->root, "maple_tree.ma_root", top | MAPLE_GAPS | XA_NODE);
	put(bench, top, bench->root | 1);
	/* Each leaf has four items with gaps between them, and a stale slot past its end. */
	for (size_t i = 0; i < 3; i++) {
		uint64_t max = i == 2 ? UINT64_MAX : 100 * i + 99;

		leaf = madeup_object(bench->machine, 256);
		put(bench, leaf, top | i << 3 | 6);
		put_slot(bench, top, "maple_arange_64.slot", i, leaf | MAPLE_LEAF);
		put_slot(bench, top, "maple_range_64.pivot", i, max);
		for (size_t slot = 0; slot < 9; slot++) {
			put_slot(bench, leaf, "maple_range_64.pivot", slot,
				 slot == 7 ? max : 100 * i + slot);
			put_slot(bench, leaf, "maple_range_64.slot", slot,
				 slot % 2 ? 0 : bench->items[(4 * i + slot / 2) % ITEMS]);
		}
	}
	assert_int_equal(collect_maple(&bench->reader, bench->root, &bench->found), 0);
	assert_found(bench, ITEMS, false);

	put(bench, leaf, leaf); /* dead */
	assert_int_equal(collect_maple(&bench->reader, bench->root, &bench->found), 0);
	assert_found(bench, 8, true);

	put_slot(bench, top, "maple_arange_64.slot", 1, top | MAPLE_GAPS);
	assert_int_equal(collect_maple(&bench->reader, bench->root, &bench->found), 0);
	assert_found(bench, 4, true);
}

static int add_up_values(void *context, uint64_t index, uint64_t span, uint64_t entry)
{
	uint64_t *sums = context;

	if (xarray_is_value(entry)) {
		sums[0] += index;
		sums[1] += span;
	}
	return 0;
}

static void test_an_xarray(void **state)
{
	struct bench *bench = *state;
	uint64_t top = madeup_object(bench->machine, 576),
		 leaf = madeup_object(bench->machine, 576);
	uint64_t sums[2] = { 0 };

	madeup_set(bench->machine, bench->root, "xarray.xa_head", top | XA_NODE);
	madeup_set(bench->machine, top, "xa_node.shift", 6);
	madeup_set(bench->machine, leaf, "xa_node.parent", top);
	put_slot(bench, top, "xa_node.slots", 1, leaf | XA_NODE);
	put_slot(bench, top, "xa_node.slots", 2, 99); /* a value, and its sibling */
	put_slot(bench, top, "xa_node.slots", 3, 2 << 2 | XA_NODE);
	put_slot(bench, leaf, "xa_node.slots", 62, 256 << 2 | XA_NODE); /* a retry marker */
	for (size_t i = 0; i < ITEMS; i++)
		put_slot(bench, leaf, "xa_node.slots", 3 * i, bench->items[i]);
	assert_int_equal(visit_xarray(&bench->reader, bench->root, add_up_values, sums), 0);
	assert_int_equal(sums[0], 128 + 192);
	assert_int_equal(sums[1], 128);
	assert_int_equal(collect_xarray(&bench->reader, bench->root, &bench->found), 0);
	assert_found(bench, ITEMS, false);

	put_slot(bench, leaf, "xa_node.slots", 1, top | XA_NODE);
	assert_int_equal(collect_xarray(&bench->reader, bench->root, &bench->found), 0);
	assert_found(bench, ITEMS, true);
}

static void test_a_set_has_no_repeat_and_no_null(void **state)
{
	struct bench *bench = *state;

	for (size_t i = 0; i < 30; i++)
		assert_int_equal(addresses_add(&bench->found, i % 4 ? bench->items[2 * i % 5] : 0),
				 0);
	addresses_make_set(&bench->found);
	assert_found(bench, 5, false);
}

static void test_unsafe_addresses_are_refused(void **state)
{
	struct bench *bench = *state;
	struct madeup *machine = bench->machine;
	const uint64_t device = 0xffffc90000000000;
	const uint64_t unsafe[] = {
		8,
		USER_BASE,
		UINT64_MAX - 3,
		device,
		device + PAGE_BYTES,
		geometry_direct(&machine->geometry, MADEUP_PAGES) - 4,
		geometry_direct(&machine->geometry, madeup_block(machine, USE_POISONED, 0)),
	};
	struct page_layout layout;

	*madeup_entry(machine, machine->self.mm, device, 1) = 0xfee00000 | ENTRY_PRESENT;
	put(bench, geometry_direct(&machine->geometry, MADEUP_PAGES) - 8, UINT64_MAX);
	assert_true(page_layout_read(&bench->reader, &layout));
	bench->reader.fragile = &layout;
	reader_prefetch(&bench->reader, unsafe, ARRAY_SIZE(unsafe), 8);
	for (size_t i = 0; i < ARRAY_SIZE(unsafe); i++)
		assert_int_equal(read_word(&bench->reader, unsafe[i]), 0);
	assert_int_equal(bench->reader.failures, ARRAY_SIZE(unsafe));
}

static void test_a_string_may_end_where_ram_does(void **state)
{
	struct bench *bench = *state;
	uint64_t address =
		geometry_direct(&bench->machine->geometry, MADEUP_PAGES) - sizeof("last");
	char text[64];

	memcpy(madeup_at(bench->machine, address), "last", sizeof("last"));
	assert_string_equal(read_string(&bench->reader, address, text, sizeof(text)), "last");
	assert_string_equal(read_string(&bench->reader, address, text, 3), "la");
	assert_int_equal(bench->reader.failures, 0);
}

/* Over twice the cache's size, so that lines and their parts keep displacing each other. */
static void test_reads_agree_with_memory_whatever_was_prefetched(void **state)
{
	struct bench *bench = *state;
	const uint64_t start = geometry_direct(&bench->machine->geometry, 2048), bytes = 1 << 20;
	unsigned short seed[3] = { 7 };

	for (uint64_t at = start; at < start + bytes + PAGE_BYTES; at += sizeof(at))
		*(uint64_t *)madeup_at(bench->machine, at) = at * 0x9e3779b97f4a7c15ULL;
	for (int round = 0; round < 300; round++) {
		uint64_t objects[PREFETCH_MAX];

		for (size_t i = 0; i < PREFETCH_MAX; i++)
			objects[i] = start + nrand48(seed) % bytes;
		reader_prefetch(&bench->reader, objects, PREFETCH_MAX, 1 + nrand48(seed) % 700);
		for (size_t i = 0; i < PREFETCH_MAX; i++) {
			const size_t length = 1 + nrand48(seed) % 200;
			uint8_t got[200];

			assert_true(read_bytes(&bench->reader, objects[i], got, length));
			for (size_t k = 0; k < length; k++)
				assert_int_equal(got[k], *(uint8_t *)madeup_at(bench->machine,
									       objects[i] + k));
			objects[i] -= objects[i] % sizeof(uint64_t);
		}
		for (size_t i = 0; i < PREFETCH_MAX; i++) {
			uint64_t field = objects[i];

			read_fields(&bench->reader, &field, 1, "inode.i_nlink");
			assert_int_equal(field,
					 madeup_get(bench->machine, objects[i], "inode.i_nlink"));
		}
	}
}

#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_BENCH(test_every_end_of_a_list),
		ON_BENCH(test_a_loop_yields_each_item_once),
		ON_BENCH(test_a_red_black_tree),
		ON_BENCH(test_a_maple_tree),
		ON_BENCH(test_an_xarray),
		ON_BENCH(test_a_set_has_no_repeat_and_no_null),
		ON_BENCH(test_unsafe_addresses_are_refused),
		ON_BENCH(test_a_string_may_end_where_ram_does),
		ON_BENCH(test_reads_agree_with_memory_whatever_was_prefetched),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
