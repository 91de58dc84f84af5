// SPDX-License-Identifier: MIT
/* Workers of one name, beside the six processes of the sample. */
#include "analysis/crowds.h"

#include <inttypes.h>

#include "analysis/why.h"
#include "base/cleanup.h"
#include "sample.h"
#include "testing.h"

#define FIRST_PID 5000000

static void add_workers(struct sample *sample, const int64_t *mebibytes, size_t count)
{
	struct snapshot *snapshot = sample->snapshot;

	for (size_t i = 0; i < count; i++) {
		const int64_t pid = FIRST_PID + (int64_t)i, bytes = mebibytes[i] * MIB;

		*ARRAY_PUSH(&snapshot->processes) = (struct process){
			.pid = pid,
			.comm = "worker",
			.cgroup = "/web",
			.usage.weighted = bytes,
			.held = bytes,
		};
		sample_hold(sample,
			    (struct holding){
				    .id = names_format(&snapshot->names, "zombies:%" PRId64, pid),
				    .kind = "zombies",
				    .line = "kernel.slab",
				    .bytes = bytes,
				    .name = "zombies",
				    .count = 100 },
			    pid, UNKNOWN);
	}
}

static void rank(struct sample *sample, struct owners *owners)
{
	assert_int_equal(
		owners_fill(owners,
			    &sample_view(sample, (struct query){ 0 })->tables[TABLE_PROCESSES],
			    true),
		0);
}

static void test_a_crowd_outranks_larger_processes(void **state)
{
	AUTO(owners_free) struct owners owners = { 0 };

	add_workers(*state, (const int64_t[]){ 500, 500, 520, 500, 500 }, 5);
	rank(*state, &owners);
	assert_int_equal(owners.list.count, 6 + 1);
	assert_int_equal(owners.list.items[0].members, 5);
	assert_int_equal(owners.list.items[0].process.pid, FIRST_PID + 2);
	assert_int_equal(process_cost(&owners.list.items[0].process), 2 * 2520 * MIB);
}

static void test_one_that_stands_out_keeps_its_row(void **state)
{
	AUTO(owners_free) struct owners owners = { 0 };

	add_workers(*state, (const int64_t[]){ 1, 1, 4000, 1, 1 }, 5);
	rank(*state, &owners);
	assert_int_equal(owners.list.count, 6 + 2);
	assert_int_equal(owners.list.items[0].members, 1);
	assert_int_equal(owners.list.items[0].process.pid, FIRST_PID + 2);
}

static void test_three_are_no_crowd(void **state)
{
	AUTO(owners_free) struct owners owners = { 0 };

	add_workers(*state, (const int64_t[]){ 1, 1, 4000, 1 }, 4);
	rank(*state, &owners);
	assert_int_equal(owners.list.count, 6 + 4);
}

static void test_their_holdings_are_one_group(void **state)
{
	const struct snapshot *snapshot = ((struct sample *)*state)->snapshot;
	AUTO(holding_groups_free) struct holding_groups groups = { 0 };
	AUTO(portions_free) struct portions portions = { 0 };
	AUTO(names_free) struct names names = { 0 };

	add_workers(*state, (const int64_t[]){ 2, 2, 2, 2, 2 }, 5);
	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		assert_int_equal(portions_add_whole(&portions, holding), 0);
	assert_int_equal(holding_groups_fill(&groups, &portions), 0);
	holding_groups_join_crowds(&groups, snapshot);
	assert_int_equal(groups.list.count, 1);
	assert_int_equal(groups.list.items[0].bytes, 10 * MIB);
	assert_string_equal(holding_group_name(&names, groups.list.items), "500 zombies");
	assert_string_equal(holding_group_holders(&names, snapshot, groups.list.items),
			    "5 processes named worker");
}

static const struct why_node *web_of(const struct why *why)
{
	ARRAY_FOR_EACH(branch, &why->root.children)
		if (branch->type == WHY_CGROUP)
			return branch;
	fail();
	return NULL;
}

static void test_why_joins_them_only_for_people(void **state)
{
	const struct snapshot *snapshot = ((struct sample *)*state)->snapshot;
	AUTO(why_free) struct why *brief = NULL, *full = NULL;
	const struct why_node *crowd;

	add_workers(*state, (const int64_t[]){ 20, 24, 22, 22, 22 }, 5);
	assert_int_equal(
		why_new(snapshot, &(struct why_query){ "kernel.slab", .brief = true }, &brief), 0);
	assert_int_equal(
		why_new(snapshot, &(struct why_query){ "kernel.slab", .brief = false }, &full), 0);
	assert_int_equal(web_of(full)->children.count, 5);
	assert_int_equal(web_of(brief)->children.count, 1);
	crowd = web_of(brief)->children.items;
	assert_true(crowd->count == 5 && crowd->bytes == 110 * MIB && crowd->children.count == 1);
	assert_string_equal(crowd->children.items[0].name, "500 zombies");
}

#define WITH_SAMPLE(test) cmocka_unit_test_setup_teardown(test, sample_setup, sample_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_SAMPLE(test_a_crowd_outranks_larger_processes),
		WITH_SAMPLE(test_one_that_stands_out_keeps_its_row),
		WITH_SAMPLE(test_three_are_no_crowd),
		WITH_SAMPLE(test_their_holdings_are_one_group),
		WITH_SAMPLE(test_why_joins_them_only_for_people),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
