// SPDX-License-Identifier: MIT
/* Seeded random machines: sound ones against a model, and corrupt ones against the invariants. */
#include "account/madeup.h"

#include <sys/stat.h>

#include "base/cleanup.h"
#include "machine/arch.h"

#define SEEDS 25
#define BLOCKS 150
#define PROCESSES 5
#define FIRST_PID 2
#define FRAMES 4096

struct model {
	unsigned short seed[3];
	uint64_t mm[PROCESSES];
	uint8_t mappers[FRAMES]; /* a bit for each process */
};

static uint64_t below(struct model *model, uint64_t limit)
{
	return (uint64_t)nrand48(model->seed) % limit;
}

static void map_at_random(struct madeup *machine, struct model *model, uint64_t pfn)
{
	for (size_t i = 0; i < PROCESSES; i++) {
		if (below(model, 3))
			continue;
		madeup_map(machine, model->mm[i], USER_BASE + (pfn << (PAGE_SHIFT + i)), pfn, 1);
		model->mappers[pfn] |= 1 << i;
	}
}

static struct madeup *random_machine(enum dialect dialect, struct model *model)
{
	const struct ram_range ram[] = {
		{ 1, 512, 0 }, { 512, FRAMES, 1 }, { FRAMES + 100, FRAMES + 200, 0 }, { 0 }
	};
	struct madeup *machine = madeup_new_with(dialect, 4 + below(model, 2), ram);

	for (size_t i = 0; i < PROCESSES; i++)
		model->mm[i] = madeup_process(machine, FIRST_PID + i);
	for (size_t i = 0; i < BLOCKS; i++) {
		enum use use =
			below(model, 2) ? USE_ANON + below(model, 3) : below(model, USE_COUNT);
		unsigned int order = use == USE_HUGETLB ? 3 : below(model, 4);
		uint64_t pfn;

		madeup_new_file(machine, use == USE_FILE && below(model, 2) ? S_IFBLK : S_IFREG);
		pfn = madeup_block(machine, use, order);
		for (uint64_t page = 0; use >= USE_ANON && page < 1U << order; page++)
			map_at_random(machine, model, pfn + page);
	}
	return machine;
}

static void assert_weights_add_up(const struct snapshot *snapshot)
{
	int64_t weighted = 0;

	ARRAY_FOR_EACH(process, &snapshot->processes)
		weighted += process->usage.weighted;
	assert_int_equal(weighted, sheet_total(&snapshot->sheet, TOTAL_PROCESS) -
					   snapshot->sheet.lines[LINE_PROCESS_UNSEEN]);
}

static void assert_matches_model(const struct madeup *machine, const struct model *model, int index)
{
	const struct usage *usage = &madeup_row(machine, FIRST_PID + index)->usage;
	int64_t unique = 0, shared = 0, sixtieths = 0;

	for (size_t pfn = 0; pfn < FRAMES; pfn++) {
		int mappers = __builtin_popcount(model->mappers[pfn]);

		if (model->mappers[pfn] >> index & 1) {
			++*(mappers == 1 ? &unique : &shared);
			sixtieths += 60 / mappers;
		}
	}
	assert_int_equal(usage->unique, bytes_of(unique));
	assert_int_equal(usage->shared, bytes_of(shared));
	assert_in_range(usage->weighted - bytes_of(sixtieths) / 60, 0, 1);
}

static void test_sound_machines_match_the_model(void **state)
{
	for (unsigned short seed = 0; seed < SEEDS; seed++) {
		struct model model = { .seed = { 1, seed, dialect_of(state) } };
		AUTO(madeup_free)
		struct madeup *machine = random_machine(dialect_of(state), &model);
		const struct snapshot *snapshot = madeup_census(machine);

		assert_int_equal(snapshot->sheet.lines[LINE_PROCESS_UNSEEN], 0);
		assert_int_equal(snapshot->sheet.lines[LINE_UNACCOUNTED_UNREAD], 0);
		assert_weights_add_up(snapshot);
		for (int i = 0; i < PROCESSES; i++)
			assert_matches_model(machine, &model, i);
	}
}

/* Garbage that is plausible enough to be followed. */
static uint64_t wild_word(const struct madeup *machine, struct model *model)
{
	uint64_t pfn = below(model, below(model, 4) ? machine->next_pfn : 2 * FRAMES);

	switch (below(model, 6)) {
	case 0:
		return below(model, 32);
	case 1:
		return geometry_direct(&machine->geometry, pfn) + below(model, PAGE_BYTES);
	case 2:
		return geometry_struct_page(&machine->geometry, pfn);
	case 3:
		return (uint64_t)jrand48(model->seed) << 32 ^ (uint32_t)jrand48(model->seed);
	default:
		return pfn << PAGE_SHIFT | below(model, 1024) | ENTRY_PRESENT;
	}
}

/* Spares the struct pages of the slab of objects, and our own root table. */
static void corrupt(struct madeup *machine, struct model *model)
{
	const struct geometry *geometry = &machine->geometry;
	uint64_t first = geometry->root_table_pfn + 1;

	for (int i = 0; i < 300; i++) {
		uint64_t pfn = first + below(model, machine->next_pfn - first);
		uint64_t *struct_page = madeup_at(machine, geometry_struct_page(geometry, pfn));

		struct_page[below(model, MADEUP_STRUCT_PAGE_BYTES / 8)] = wild_word(machine, model);
	}
	for (uint64_t pfn = first; pfn < machine->next_pfn; pfn++)
		for (int i = 0; machine->frames[pfn] && i < 8; i++)
			((uint64_t *)machine->frames[pfn])[below(model, TABLE_ENTRIES)] =
				wild_word(machine, model);
	for (int i = 0; i < 20; i++)
		*(uint64_t *)madeup_at(
			machine,
			machine->objects +
				8 * below(model, (machine->next_object - machine->objects) / 8)) =
			wild_word(machine, model);
	machine->counters.corrupted = bytes_of(1);
}

static void test_corrupt_machines_still_add_up(void **state)
{
	for (unsigned short seed = 0; seed < SEEDS; seed++) {
		struct model model = { .seed = { 2, seed, dialect_of(state) } };
		AUTO(madeup_free)
		struct madeup *machine = random_machine(dialect_of(state), &model);

		corrupt(machine, &model);
		machine->options.verbose = seed % 2;
		assert_weights_add_up(madeup_census(machine));
		machine->options.threads = 3;
		assert_weights_add_up(madeup_census(machine));
		machine->options.budget_bytes = 0;
		madeup_census(machine);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_EACH_DIALECT(test_sound_machines_match_the_model),
		IN_EACH_DIALECT(test_corrupt_machines_still_add_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
