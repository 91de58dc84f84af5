// SPDX-License-Identifier: MIT
/* Repairing records, reclaiming slots and summing cgroups, with the test in the kernel's role. */
#include "testing.h"

#include "kernel/trace/tracer_state.h"

#define SECTION 3
#define FIRST_PFN (SECTION * SECTION_PAGES)
#define ROOT_ID 1

struct world {
	struct tracer tracer;
	struct owner_slot owners[OWNER_SLOTS];
	struct section_records records;
	__u64 sections[SECTION + 1];
	struct trace_shared shared;
	uint32_t next_slot;
	uint32_t next_page;
	uint32_t root;
	struct traced_cgroups cgroups;
};

static uint32_t add_owner(struct world *world, enum slot_kind kind, uint64_t id, uint32_t heir)
{
	uint32_t index = OWNER_FIRST_SLOT + world->next_slot++;

	world->owners[index] =
		(struct owner_slot){ .key = 1, .kind = kind, .id = id, .heir = heir };
	return index;
}

static uint32_t add_removed_cgroup(struct world *world, uint64_t id, uint32_t parent)
{
	uint32_t index = add_owner(world, SLOT_CGROUP, id, parent);

	world->owners[index].ended = true;
	return index;
}

/* One fault, which allocates one page. Returns its record. */
static uint32_t fault(struct world *world, uint32_t owner)
{
	world->owners[owner].faults++;
	world->owners[owner].pages++;
	return world->records.pages[world->next_page++] = world->shared.epoch | owner;
}

static size_t slots_in_use(const struct world *world)
{
	size_t count = 0;

	for (uint32_t index = OWNER_FIRST_SLOT; index < OWNER_SLOTS; index++)
		count += world->owners[index].key != 0;
	return count;
}

static int set_up(void **state)
{
	struct world *world = calloc(1, sizeof(*world));
	struct trace_tables *tables;

	if (!world)
		return -1;
	pthread_mutex_init(&world->tracer.lock, NULL);
	world->tracer.kinds = TRACE_FAULTS | TRACE_PAGES;
	world->sections[SECTION] = 1;
	tables = &world->tracer.tables;
	tables->owners = world->owners;
	tables->records = &world->records;
	tables->present_sections = 1;
	tables->sections = world->sections;
	tables->section_limit = ARRAY_SIZE(world->sections);
	tables->shared = &world->shared;
	tables_prepare(tables);
	world->root = add_owner(world, SLOT_CGROUP, ROOT_ID, 0);
	*state = world;
	return 0;
}

static int tear_down(void **state)
{
	ARRAY_FREE(&((struct world *)*state)->cgroups.rows);
	free(*state);
	return 0;
}

/* Every record names a slot in use, and every slot counts exactly the records that name it. */
static void assert_counts_match_records(struct world *world)
{
	static int64_t named[OWNER_SLOTS];

	for (uint32_t page = 0; page < world->next_page; page++)
		named[world->records.pages[page] & RECORD_OWNER_MASK]++;
	for (uint32_t index = 1; index < OWNER_SLOTS; index++) {
		assert_int_equal(world->owners[index].pages, named[index]);
		assert_true(!named[index] || world->owners[index].key);
		named[index] = 0;
	}
}

static const struct traced_cgroup *assert_cgroup(struct world *world, size_t row, uint64_t id,
						 int64_t faults, int64_t pages)
{
	const struct traced_cgroup *cgroup;

	assert_int_equal(tracer_read_cgroups(&world->tracer, &world->cgroups), 0);
	assert_true(row < world->cgroups.rows.count);
	cgroup = &world->cgroups.rows.items[row];
	assert_int_equal(cgroup->id, id);
	assert_int_equal(cgroup->traced.faults, faults);
	assert_int_equal(cgroup->traced.pages, pages * PAGE_BYTES);
	assert_true(cgroup->traced.slab == UNKNOWN);
	return cgroup;
}

static void test_a_repair_never_erases_a_fresh_allocation(void **state)
{
	struct world *world = *state;
	struct trace_tables *tables = &world->tracer.tables;
	uint32_t owner = add_owner(world, SLOT_PROCESS, 100, world->root);

	/* More sweeps than the epoch has values. */
	for (uint64_t pfn = FIRST_PFN; pfn < FIRST_PFN + 40; pfn += 2) {
		uint32_t old = fault(world, owner), fresh;

		tables_begin_sweep(tables);
		fresh = fault(world, owner);
		assert_false(tables_drop_record(tables, pfn + 1, fresh));
		assert_false(tables_drop_record(tables, pfn + 1, old));
		assert_false(tables_drop_record(tables, pfn - SECTION_PAGES, old));
		assert_false(tables_drop_record(tables, pfn + SECTION_PAGES, old));
		assert_true(tables_drop_record(tables, pfn, old));
	}
	assert_int_equal(world->owners[owner].pages, 20);
	assert_counts_match_records(world);
}

static void test_an_ended_process_leaves_every_cgroup_it_was_in(void **state)
{
	struct world *world = *state;
	uint32_t other = add_owner(world, SLOT_CGROUP, 2, 0);
	uint32_t before = add_owner(world, SLOT_PROCESS, 100, world->root);
	uint32_t alive = add_owner(world, SLOT_PROCESS, 101, world->root);
	uint32_t after = add_owner(world, SLOT_PROCESS, 100, other);

	world->owners[before].faults = 5;
	fault(world, after);
	world->owners[after].ended = true;
	tables_reclaim(&world->tracer.tables);

	assert_int_equal(slot_kind(&world->owners[before]), SLOT_UNUSED);
	assert_int_equal(slot_kind(&world->owners[alive]), SLOT_PROCESS);
	/* While there is room, a page keeps the name of the process that left it. */
	assert_int_equal(slot_kind(&world->owners[after]), SLOT_PROCESS);
	assert_cgroup(world, 0, ROOT_ID, 5, 0);
	assert_cgroup(world, 1, 2, 1, 1);
}

static void test_pages_of_many_ended_processes_stay_with_their_cgroup(void **state)
{
	struct world *world = *state;

	for (int i = 0; i < LINGERING_OWNERS_MAX; i++) {
		uint32_t owner = add_owner(world, SLOT_PROCESS, 100 + i, world->root);

		fault(world, owner);
		world->owners[owner].ended = true;
	}
	tables_reclaim(&world->tracer.tables);
	assert_int_equal(slots_in_use(world), 1);
	assert_counts_match_records(world);
	assert_cgroup(world, 0, ROOT_ID, LINGERING_OWNERS_MAX, LINGERING_OWNERS_MAX);
}

static void test_a_process_that_outlives_many_cgroups_needs_one_slot(void **state)
{
	struct world *world = *state;
	uint32_t parent = add_removed_cgroup(world, 2, world->root);

	for (int i = 0; i < LINGERING_OWNERS_MAX; i++)
		fault(world, add_owner(world, SLOT_PROCESS, 100,
				       add_removed_cgroup(world, 3 + i, parent)));
	assert_int_equal(assert_cgroup(world, 2, 3, 1, 1)->removed_from, 2);

	tables_reclaim(&world->tracer.tables);
	assert_int_equal(slots_in_use(world), 2);
	assert_counts_match_records(world);
	assert_int_equal(world->owners[world->root].pages, 0);
	assert_cgroup(world, 0, ROOT_ID, LINGERING_OWNERS_MAX, LINGERING_OWNERS_MAX);
	assert_int_equal(world->cgroups.rows.count, 1);
}

static void test_a_page_keeps_its_site_when_its_owner_is_evicted(void **state)
{
	struct world *world = *state;
	struct trace_tables *tables = &world->tracer.tables;

	world->shared.epoch = 7U << RECORD_EPOCH_SHIFT;
	for (uint32_t page = 0; page < LINGERING_OWNERS_MAX; page++) {
		uint32_t owner = add_owner(world, SLOT_PROCESS, 100 + page, world->root);

		world->owners[owner].ended = true;
		fault(world, owner);
		world->records.pages[page] |= (SITE_SLOTS - 1 - page) << RECORD_SITE_SHIFT;
	}
	tables_reclaim(tables);
	assert_int_equal(slots_in_use(world), 1);
	for (uint32_t page = 0; page < LINGERING_OWNERS_MAX; page++)
		assert_int_equal(tables_page_site(tables, FIRST_PFN + page), SITE_SLOTS - 1 - page);

	/* In a slab record the same bits place an object. */
	world->records.pages[0] |= RECORD_SLAB;
	assert_int_equal(tables_page_site(tables, FIRST_PFN), 0);
	assert_int_equal(tables_page_site(tables, FIRST_PFN - 1), 0);
}

#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(test_a_repair_never_erases_a_fresh_allocation),
		WORLD_TEST(test_an_ended_process_leaves_every_cgroup_it_was_in),
		WORLD_TEST(test_pages_of_many_ended_processes_stay_with_their_cgroup),
		WORLD_TEST(test_a_process_that_outlives_many_cgroups_needs_one_slot),
		WORLD_TEST(test_a_page_keeps_its_site_when_its_owner_is_evicted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
