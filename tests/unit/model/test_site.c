// SPDX-License-Identifier: MIT
/* Merging allocations into sites, and following their growth. */
#include "model/site.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "testing.h"

static void add(struct site_list *list, const char *function, struct allocation allocation)
{
	const char *const frames[] = { function, "caller" };

	allocation.frames = frames;
	allocation.depth = ARRAY_SIZE(frames);
	allocation.count = 1;
	assert_int_equal(site_list_add(list, &allocation), 0);
}

static void test_equal_sites_merge(void **state UNUSED)
{
	AUTO(site_list_free) struct site_list list = { 0 };
	char same_name[] = "f";
	const struct site *site;

	add(&list, "f", (struct allocation){ .bytes = 10, .pid = 1, .age_ns = 3 * NS_PER_S });
	add(&list, same_name, (struct allocation){ .bytes = 20, .pid = 2, .estimated = true });
	add(&list, "f", (struct allocation){ .bytes = 5, .pid = 1, .age_ns = UNKNOWN });
	site_list_finish(&list);
	assert_int_equal(list.sites.count, 1);
	site = list.sites.items;
	assert_int_equal(site->bytes, 35);
	assert_int_equal(site->count, 3);
	assert_true(site->estimated);
	assert_int_equal((int)site->age, 3);
	assert_int_equal(site->owners.count, 2);
	assert_int_equal(site->owners.items[0].pid, 2);
	assert_int_equal(site->owners.items[1].bytes, 15);
}

static void test_kind_cache_and_stack_tell_sites_apart(void **state UNUSED)
{
	AUTO(site_list_free) struct site_list list = { .kinds = 1U << SITE_SLAB };

	add(&list, "f", (struct allocation){ .kind = SITE_SLAB, .bytes = 1 });
	add(&list, "f", (struct allocation){ .kind = SITE_USER, .bytes = 2 });
	add(&list, "f", (struct allocation){ .kind = SITE_SLAB, .bytes = 4, .cache = "dentry" });
	add(&list, "g", (struct allocation){ .kind = SITE_SLAB, .bytes = 8 });
	add(&list, "empty", (struct allocation){ .kind = SITE_SLAB });
	assert_int_equal(list.sites.count, 4);
	assert_int_equal(site_list_total(&list, SITE_SLAB).bytes, 13);
	assert_int_equal(site_list_total(&list, SITE_PAGES).bytes, UNKNOWN);
}

static void test_the_cgroup_holds_every_owner(void **state UNUSED)
{
	static const char *const cases[][3] = {
		{ "/a/b", "/a/bc", "/a" }, { "/a/b", "/a", "/a" }, { "/a", "/a/b", "/a" },
		{ "/a", "/b", "/" },	   { "/", "/a", "/" },	   { NULL, "/a", "/a" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(site_list_free) struct site_list list = { 0 };

		add(&list, "f", (struct allocation){ .bytes = 1, .cgroup = cases[i][0] });
		add(&list, "f", (struct allocation){ .bytes = 1, .cgroup = cases[i][1] });
		assert_string_equal(list.sites.items[0].cgroup, cases[i][2]);
	}
}

static void test_only_steady_growth_is_growing(void **state UNUSED)
{
	static const char *const functions[] = { "leak", "step", "sawtooth", "late" };
	static const int64_t sizes[][4] = {
		{ 10, 20, 30, 40 }, { 10, 900, 900, 900 }, { 50, 60, 70, 10 }, { 0, 0, 5, 9 }
	};
	static const int64_t growth[] = { 30, 890, -40, 9 };
	static const bool growing[] = { true, false, false, true };
	AUTO(site_list_free) struct site_list list = { 0 };

	for (size_t look = 0; look < ARRAY_SIZE(sizes[0]); look++) {
		AUTO(site_list_free) struct site_list before = list;

		list = (struct site_list){ 0 };
		for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
			add(&list, functions[i], (struct allocation){ .bytes = sizes[i][look] });
		if (look)
			assert_int_equal(site_list_follow(&list, &before), 0);
	}
	assert_int_equal(list.intervals, 3);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		assert_int_equal(list.sites.items[i].growth, growth[i]);
		assert_int_equal(list.sites.items[i].growing, growing[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_equal_sites_merge),
		cmocka_unit_test(test_kind_cache_and_stack_tell_sites_apart),
		cmocka_unit_test(test_the_cgroup_holds_every_owner),
		cmocka_unit_test(test_only_steady_growth_is_growing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
