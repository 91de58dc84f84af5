// SPDX-License-Identifier: MIT
/* The words by which --cgroup finds a container, a pod or a unit. */
#include "model/cgroup_search.h"

#include "base/cleanup.h"
#include "model/cgroup_label.h"
#include "testing.h"

#define REST "456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define SHOP "/kubepods/pod11111111-2222-3333-4444-555555555555"
#define TEST "/kubepods/pod99999999-2222-3333-4444-555555555555"
#define GONE "/kubepods/pod77777777-2222-3333-4444-555555555555"
#define REDIS "/machine.slice/libpod-dddd" REST ".scope"

static const struct cgroup rows[] = {
	{ "/", .id = 1 },
	{ "/cron", .id = 2 },
	{ SHOP, .id = 3, .named = { "shop", "web", NULL, NULL } },
	{ SHOP "/aaaa" REST, .id = 9, .dead = true, .named = { "shop", "web", "app", NULL } },
	{ SHOP "/bbbb" REST, .id = 4, .named = { "shop", "web", "app", NULL } },
	{ TEST, .id = 5, .named = { "test", "web", NULL, NULL } },
	{ TEST "/cccc" REST, .id = 6, .named = { "test", "web", "main", NULL } },
	{ "/machine.slice/libpod-conmon-dddd" REST ".scope", .id = 7,
	  .named.container_name = "redis" },
	{ REDIS, .id = 8, .named.container_name = "redis" },
	{ REDIS "/container", .id = 10, .named.container_name = "redis" },
	{ "/system.slice/cron.service", .id = 11 },
	{ "/system.slice/dbus.service", .id = 12 },
	{ "/system.slice/redis.service", .id = 13 },
	{ "/user.slice/user@1.service/dbus.service", .id = 14 },
};

static struct snapshot *machine(void)
{
	struct snapshot *snapshot = snapshot_new();
	struct memory_event *kill =
		events_add(&snapshot->events.any, &snapshot->names, EVENT_OOM_KILL, 0);

	kill->cgroup = GONE "/eeee" REST;
	kill->named = (struct container_names){ "jobs", "nightly", "sum", NULL };
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		*ARRAY_PUSH(&snapshot->cgroups) = rows[i];
	return snapshot;
}

static void test_each_sort_of_name(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "shop/web", SHOP },
		{ "11111111-2222-3333-4444-555555555555", SHOP },
		{ "shop/web/app", SHOP "/bbbb" REST },
		{ "main", TEST "/cccc" REST },
		{ "cccc", TEST "/cccc" REST },
		{ "dddd" REST, REDIS },
		{ "redis", REDIS },
		{ "redis/container", REDIS "/container" },
		{ "redis.service", "/system.slice/redis.service" },
		{ "dbus", "/system.slice/dbus.service" },
		{ "nightly", GONE },
		{ "jobs/nightly/sum", GONE "/eeee" REST },
		{ "cron", "cron" },
		{ "system.slice", "system.slice" },
		{ "/redis", "/redis" },
		{ "ccc", "ccc" },
	};
	AUTO(snapshot_free) struct snapshot *snapshot = machine();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct cgroup_found found =
			cgroup_search(snapshot, cases[i][0], &snapshot->names);

		assert_string_equal(found.path ?: cases[i][0], cases[i][1]);
		assert_null(found.rivals[0]);
	}
}

static void test_a_name_of_two_pods_gives_both(UNUSED void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = machine();
	const struct cgroup_found found = cgroup_search(snapshot, "web", &snapshot->names);

	assert_string_equal(found.rivals[0], "shop/web");
	assert_string_equal(found.rivals[1], "test/web");
}

static void test_every_label_finds_its_own_cgroup(UNUSED void **state)
{
	AUTO(snapshot_free) struct snapshot *snapshot = machine();

	ARRAY_FOR_EACH(row, &snapshot->cgroups) {
		const char *label = cgroup_label(&snapshot->names, row->path, &row->named);

		if (!row->dead)
			assert_string_equal(cgroup_search(snapshot, label, &snapshot->names).path ?:
						    label,
					    row->path);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_sort_of_name),
		cmocka_unit_test(test_a_name_of_two_pods_gives_both),
		cmocka_unit_test(test_every_label_finds_its_own_cgroup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
