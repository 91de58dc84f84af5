// SPDX-License-Identifier: MIT
/* The races between the directories and the tracers' events, which no live test can time. */
#include "testing.h"

#include "bpf/abi.h"
#include "kernel/cgroup/cgroup_history.h"
#include "machine/geometry.h"

#define ROOT_ID 1
#define JOB_ID 7

struct world {
	struct cgroup_history *history;
	struct tick tick;
	struct cgroup_node root, job;
};

static int set_up(void **state)
{
	struct world *world = calloc(1, sizeof(*world));

	*state = world;
	if (!world)
		return -1;
	world->root.row = (struct cgroup){ .path = "/", .id = ROOT_ID, .usage = 900, .peak = 900 };
	world->job.row = (struct cgroup){ .path = "/job", .id = JOB_ID, .usage = 50, .peak = 50 };
	world->job.parent = &world->root;
	return cgroup_history_new(&(struct cgroup_history_config){ 0 }, &world->history);
}

static int tear_down(void **state)
{
	struct world *world = *state;

	cgroup_history_free(&world->history);
	tick_free(&world->tick);
	free(world);
	return 0;
}

/* `seen` has a letter for each event of the tracers: c for created, r for removed. */
static void take_tick(struct world *world, bool job_listed, const char *seen)
{
	world->root.next = job_listed ? &world->job : NULL;
	tick_begin(&world->tick, 2);
	assert_int_equal(cgroup_history_begin(world->history, &world->tick, &world->root), 0);
	for (; *seen; seen++) {
		const struct trace_event event = {
			.kind = *seen == 'c' ? TRACE_EVENT_CREATED : TRACE_EVENT_REMOVED,
			.cgroup_id = JOB_ID,
			.parent_id = ROOT_ID,
			.highest_pages = 3,
			.name = "job",
		};

		assert_int_equal(cgroup_history_note(world->history, &event, 1), 0);
	}
	assert_int_equal(cgroup_history_end(world->history, &(struct traced_cgroups){ 0 }), 0);
}

static void assert_tick(const struct world *world, size_t rows, const char *only_event)
{
	assert_int_equal(world->tick.cgroups.count, rows);
	assert_int_equal(world->tick.events.count, only_event != NULL);
	if (!only_event)
		return;
	assert_string_equal(world->tick.events.items[0].kind, only_event);
	assert_string_equal(world->tick.events.items[0].cgroup, "/job");
}

static void test_events_that_trail_the_directories_are_not_repeated(void **state)
{
	take_tick(*state, false, "");
	take_tick(*state, true, "");
	assert_tick(*state, 2, EVENT_CREATED);
	take_tick(*state, true, "c");
	assert_tick(*state, 2, NULL);
	take_tick(*state, false, "");
	assert_tick(*state, 2, EVENT_REMOVED);
	take_tick(*state, false, "r");
	assert_tick(*state, 1, NULL);
}

static void test_events_that_lead_the_directories_are_not_repeated(void **state)
{
	struct world *world = *state;

	take_tick(world, false, "c");
	assert_tick(world, 1, EVENT_CREATED);
	take_tick(world, true, "");
	assert_tick(world, 2, NULL);
	assert_int_equal(world->tick.cgroups.items[1].growth, 50);
	take_tick(world, true, "r");
	assert_tick(world, 2, EVENT_REMOVED);
	assert_true(world->tick.cgroups.items[1].row.dead);
	take_tick(world, false, "");
	assert_tick(world, 1, NULL);
}

static void test_a_brief_cgroup_lifts_its_parent_and_is_forgotten(void **state)
{
	struct world *world = *state;

	take_tick(world, false, "cr");
	assert_int_equal(world->tick.events.count, 2);
	assert_int_equal(world->tick.cgroups.items[1].parent, 0);
	ARRAY_FOR_EACH(cgroup, &world->tick.cgroups)
		assert_int_equal(cgroup->row.peak, 3 * PAGE_BYTES);
	take_tick(world, false, "");
	take_tick(world, false, "");
	assert_null(cgroup_history_path(world->history, JOB_ID));
}

#define IN_WORLD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_WORLD(test_events_that_trail_the_directories_are_not_repeated),
		IN_WORLD(test_events_that_lead_the_directories_are_not_repeated),
		IN_WORLD(test_a_brief_cgroup_lifts_its_parent_and_is_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
