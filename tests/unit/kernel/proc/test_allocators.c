// SPDX-License-Identifier: MIT
/* The allocators of a made-up /proc and /sys. */
#include "kernel/fake_root.h"

#include <string.h>

#include "base/cleanup.h"
#include "kernel/proc/allocators.h"

#define PAGE (4 * KIB)
#define SLAB_TAIL " : tunables 0 0 0 : slabdata 2 2 0\n"

static struct snapshot *describe(const char *root)
{
	struct snapshot *snapshot = snapshot_new();
	struct node *node = ARRAY_PUSH(&snapshot->nodes);

	node->sheet.lines[LINE_FREE_UNINITIALISED] = 50 * PAGE;
	fake_file(root,
		  "MemTotal: 3400 kB\nMemFree: 600 kB\nSlab: 20 kB\nVmallocUsed: 24 kB\n"
		  "Percpu: 8 kB\nHugetlb: 8192 kB\nZswap: 8 kB\n",
		  "/proc/meminfo");
	fake_file(root, "nr_zspages 5\n", "/proc/vmstat");
	fake_file(root,
		  "Node 0, zone   Normal\n  pages free     100\n        spanned  1000\n"
		  "        present  900\n        managed  800\n              count: 10\n",
		  "/proc/zoneinfo");
	fake_file(root, "Node 0, zone   Normal     20      0     20 \n", "/proc/buddyinfo");
	assert_int_equal(allocators_describe_from(root, snapshot), 0);
	return snapshot;
}

/* `expected` is reserved, committed, used, unused, overhead and blocks. */
static void assert_row(const struct snapshot *snapshot, const char *name, const int64_t *expected)
{
	ARRAY_FOR_EACH(row, &snapshot->allocators.rows) {
		const struct fill *fill = &row->fill;
		const int64_t actual[] = { fill->reserved, fill->committed, fill->used,
					   fill->unused,   fill->overhead,  fill->blocks };

		if (strcmp(row->name, name) != 0)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(actual); i++)
			assert_int_equal(actual[i], expected[i]);
		return;
	}
	fail_msg("no row is named %s", name);
}

#define ASSERT_ROW(name, ...) assert_row(snapshot, name, (const int64_t[]){ __VA_ARGS__ })
#define TOTAL(kind) (snapshot->allocators.totals.items[ALLOCATOR_##kind])

static void test_zone_counts_late_and_percpu_pages_as_unused(void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = describe(*state);

	ASSERT_ROW("node0/Normal", 1000 * PAGE, 900 * PAGE, 690 * PAGE, 160 * PAGE, 50 * PAGE, 690);
	assert_true(TOTAL(ZONE).fill.committed_percent == 90 && TOTAL(ZONE).difference == 0);
	assert_int_equal(snapshot->allocators.free_blocks.count, 3);
	assert_int_equal(snapshot->allocators.free_blocks.items[2].bytes, 80 * PAGE);
}

static void test_slab_caches(void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;

	fake_file(*state,
		  "slabinfo - version: 2.1\n# name <active_objs>\n"
		  "dentry    30  42  192  21  1" SLAB_TAIL "odd name  2   2   4096 1   1" SLAB_TAIL,
		  "/proc/slabinfo");
	snapshot = describe(*state);
	ASSERT_ROW("dentry", 2 * PAGE, 2 * PAGE, 5760, 2304, 128, 30);
	ASSERT_ROW("odd name", 2 * PAGE, 2 * PAGE, 2 * PAGE, 0, 0, 2);
	assert_int_equal(TOTAL(SLAB).difference, -PAGE);
}

static void test_vmalloc_is_summed_by_caller_and_shows_no_address(void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;

	fake_file(*state,
		  "0x1-0x2 12288 fork+0x1/0x9 pages=2 vmalloc N0=2\n"
		  "0x1-0x2 12288 fork+0x5/0x9 pages=2 vmalloc N0=2\n"
		  "0x1-0x2 8192 probe+0x5/0x9 [nic] pages=1 vmap\n"
		  "0x1-0x2 12288 0xffffffffc0123456 pages=2 vmalloc\n"
		  "0x1-0x2 8192 unpurged vm_area\n",
		  "/proc/vmallocinfo");
	snapshot = describe(*state);
	ASSERT_ROW("fork", 6 * PAGE, 4 * PAGE, 4 * PAGE, 0, 0, 2);
	ASSERT_ROW("probe [nic]", 2 * PAGE, 0, 0, 0, 0, 1);
	ASSERT_ROW("unknown", 3 * PAGE, 2 * PAGE, 2 * PAGE, 0, 0, 1);
	ASSERT_ROW("unpurged", 2 * PAGE, 0, 0, 0, 0, 1);
	assert_int_equal(TOTAL(VMALLOC).difference, 0);
}

static void test_pools(void **state)
{
	static const char huge[] = "/sys/kernel/mm/hugepages/hugepages-2048kB";
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;

	fake_file(*state, "4\n", "%s/nr_hugepages", huge);
	fake_file(*state, "1\n", "%s/free_hugepages", huge);
	fake_file(*state, "3\n", "%s/nr_overcommit_hugepages", huge);
	fake_file(*state, "1\n", "%s/surplus_hugepages", huge);
	fake_file(*state, "1048576\n", "/sys/block/zram0/disksize");
	fake_file(*state, "   40960 10000 12288 0 12288 2 0 0 0\n", "/sys/block/zram0/mm_stat");
	snapshot = describe(*state);
	ASSERT_ROW("hugepages-2048kB", 12 * MIB, 8 * MIB, 6 * MIB, 2 * MIB, 0, 3);
	ASSERT_ROW("zram0", 3 * PAGE, 3 * PAGE, 10000, 2288, UNKNOWN, 8);
	ASSERT_ROW("zswap", 2 * PAGE, 2 * PAGE, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN);
	assert_true(TOTAL(HUGETLB).difference == 0 && TOTAL(ZSMALLOC).difference == 0);
}

static void test_missing_list_is_unknown_and_a_blind_spot(void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = describe(*state);

	assert_true(TOTAL(SLAB).sum == UNKNOWN && TOTAL(SLAB).difference == UNKNOWN);
	assert_int_equal(TOTAL(SLAB).kernel, 20 * KIB);
	assert_contains(snapshot->blind_spots.items[0], "slab");
}

static void test_impossible_list_is_unknown_and_a_blind_spot(void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;

	fake_file(*state, "a 1 4294967296 4294967296 1 1" SLAB_TAIL, "/proc/slabinfo");
	fake_file(*state, "0x1-0x2 8192 f+0x1/0x9 pages=4503599627370496 vmalloc\n",
		  "/proc/vmallocinfo");
	fake_file(*state, "0 0 0 0 0 18446744073709551615\n", "/sys/block/zram0/mm_stat");
	snapshot = describe(*state);
	assert_true(TOTAL(SLAB).sum == UNKNOWN && TOTAL(VMALLOC).sum == UNKNOWN &&
		    TOTAL(ZSMALLOC).sum == UNKNOWN);
	assert_int_equal(snapshot->blind_spots.count, 3);
	assert_contains(snapshot->blind_spots.items[0], "out of range");
}

static void test_overcommit_beyond_what_a_recording_holds_is_unknown(void **state)
{
	static const char *const files[][2] = {
		{ "nr_hugepages", "1" },
		{ "free_hugepages", "1" },
		{ "surplus_hugepages", "0" },
		{ "nr_overcommit_hugepages", "1000000000" },
	};
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		fake_file(*state, files[i][1], "/sys/kernel/mm/hugepages/hugepages-1048576kB/%s",
			  files[i][0]);
	snapshot = describe(*state);
	ASSERT_ROW("hugepages-1048576kB", UNKNOWN, GIB, 0, GIB, 0, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FAKE_ROOT(test_zone_counts_late_and_percpu_pages_as_unused),
		IN_FAKE_ROOT(test_slab_caches),
		IN_FAKE_ROOT(test_vmalloc_is_summed_by_caller_and_shows_no_address),
		IN_FAKE_ROOT(test_pools),
		IN_FAKE_ROOT(test_missing_list_is_unknown_and_a_blind_spot),
		IN_FAKE_ROOT(test_impossible_list_is_unknown_and_a_blind_spot),
		IN_FAKE_ROOT(test_overcommit_beyond_what_a_recording_holds_is_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
