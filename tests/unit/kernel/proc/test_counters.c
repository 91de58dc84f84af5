// SPDX-License-Identifier: MIT
/* meminfo, vmstat, zoneinfo and pressure, whole and cut short. */
#include "kernel/fake_root.h"

#include "base/cleanup.h"
#include "kernel/proc/counters.h"

#define MEMINFO "MemTotal:        2048 kB\nMemFree:          512 kB\n"

static const char zoneinfo[] = "Node 0, zone      DMA\n"
			       "  pages free     0\n"
			       "        present  0\n"
			       "Node 12, zone   Normal\n"
			       "  per-node stats\n"
			       "      nr_inactive_file 999\n"
			       "  pages free     128\n"
			       "        high     30\n"
			       "        spanned  600\n"
			       "        present  550\n"
			       "        managed  512\n"
			       "        protection: (0, 0, 0)\n"
			       "      nr_zone_inactive_file 4\n"
			       "      nr_zone_active_file 5\n"
			       "  pagesets\n"
			       "    cpu: 0\n"
			       "              count: 7\n"
			       "              high:  378\n"
			       "  vm stats threshold: 24\n"
			       "    cpu: 1\n"
			       "              count: 11\n"
			       "              high:  378\n"
			       "  vm stats threshold: 24\n"
			       "  start_pfn:           4096\n";

static void write_proc(const char *proc, const char *meminfo, const char *zones)
{
	fake_file(proc, meminfo, "meminfo");
	fake_file(proc, zones, "zoneinfo");
	fake_file(proc, "pgalloc_dma 3\npgalloc_normal 40\npgfree 9\noom_kill 2\n", "vmstat");
}

static void test_counters_are_bytes_or_unknown(void **state)
{
	AUTO(counters_free) struct counters counters = { 0 };

	write_proc(*state,
		   MEMINFO
		   "SwapCached: 1 kB\nActive(file): 3 kB\nSlab: 9223372036854775807 kB\nPercpu:",
		   zoneinfo);
	assert_int_equal(counters_read_from(*state, &counters), 0);
	assert_int_equal(counters.mem_total, 2 * MIB);
	assert_int_equal(counters.active_file, 3 * KIB);
	assert_int_equal(counters.pages_allocated, 43);
	assert_int_equal(counters.oom_kills, 2);
	assert_true(counters.cached == UNKNOWN && counters.slab == UNKNOWN &&
		    counters.percpu == UNKNOWN);
	assert_true(isnan(counters.pressure_some));
}

static void test_zones_and_pressure(void **state)
{
	AUTO(counters_free) struct counters counters = { 0 };
	const struct zone *zone;

	write_proc(*state, MEMINFO, zoneinfo);
	fake_file(*state, "some avg10=1.50 avg60=9.00\nfull avg10=0.25 avg60=9.00\n",
		  "pressure/memory");
	assert_int_equal(counters_read_from(*state, &counters), 0);
	assert_true(counters.pressure_some == 1.5 && counters.pressure_full == 0.25);
	assert_int_equal(counters.zones.count, 1);
	zone = counters.zones.items;
	assert_int_equal(zone->node, 12);
	assert_string_equal(zone->name, "Normal");
	assert_int_equal(zone->start_pfn, 4096);
	assert_int_equal(zone->present, 550);
	assert_int_equal(zone->free, 128);
	assert_int_equal(zone->high_watermark, 30);
	assert_int_equal(zone->percpu_free, 18);
	assert_int_equal(zone->file_lru, 9);
	assert_int_equal(zone->drift, 48);
}

static void assert_refused(const char *proc, int expected)
{
	AUTO(capture_close) struct capture errors;
	struct counters counters = { 0 };
	int err;

	capture_open_stderr(&errors);
	err = counters_read_from(proc, &counters);
	assert_contains(capture_text(&errors), "meminfo");
	assert_int_equal(err, expected);
	assert_int_equal(counters.mem_total, 0);
}

static void test_missing_and_cut_files_are_refused(void **state)
{
	assert_refused(*state, -ENOENT);
	write_proc(*state, "MemTotal: 2048 kB\nMemFr", zoneinfo);
	assert_refused(*state, -ENODATA);
	write_proc(*state, MEMINFO, "Node 0, zone   Normal\n  pages fr");
	assert_refused(*state, -ENODATA);
}

static void test_an_unreadable_file_is_refused(void **state)
{
	fake_file(*state, "", "meminfo/folder");
	assert_refused(*state, -EISDIR);
}

static void test_impossible_figures(void **state)
{
	static const char *const zones[] = {
		"Node 0, zone A\n present 1\n managed 18446744073709551615\n",
		"Node 0, zone A\n present 1\n count: -1\n",
		"Node 0, zone A\n present 17592186044416\nNode 1, zone A\n present 1\n",
	};
	AUTO(counters_free) struct counters counters = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(zones); i++) {
		AUTO(capture_close) struct capture errors;
		int err;

		write_proc(*state, MEMINFO, zones[i]);
		capture_open_stderr(&errors);
		err = counters_read_from(*state, &counters);
		assert_contains(capture_text(&errors), "zoneinfo");
		assert_int_equal(err, -ERANGE);
	}
	write_proc(*state, MEMINFO "Slab: 9007199254740991 kB\nCached: -4 kB\n", zoneinfo);
	assert_int_equal(counters_read_from(*state, &counters), 0);
	assert_true(counters.slab == UNKNOWN && counters.cached == UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FAKE_ROOT(test_counters_are_bytes_or_unknown),
		IN_FAKE_ROOT(test_zones_and_pressure),
		IN_FAKE_ROOT(test_missing_and_cut_files_are_refused),
		IN_FAKE_ROOT(test_an_unreadable_file_is_refused),
		IN_FAKE_ROOT(test_impossible_figures),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
