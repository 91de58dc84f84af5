// SPDX-License-Identifier: MIT
/* A made-up database server against a model, on any number of threads. */
#include "account/madeup.h"

#include <string.h>

#include "account/madeup_entries.h"
#include "base/cleanup.h"

#define SEEDS 3
#define WORKERS 12
#define FIRST_PID 2
#define FRAMES (3 * SECTION_PAGES)
#define SEGMENT_TABLES 6
#define HUGE_COUNT 3
#define PRIVATE_PAGES 300
#define SPARSE_TABLES 1100 /* enough for an address space to be divided among threads */
#define WHOLE 27720	   /* every number of workers divides it */

#define HUGE_BYTES (HUGE_PAGES * PAGE_BYTES)
#define HUGE_BASE (USER_BASE + SEGMENT_TABLES * HUGE_BYTES)
#define PRIVATE_BASE (HUGE_BASE + HUGE_COUNT * HUGE_BYTES)
#define SPARSE_BASE (PRIVATE_BASE + HUGE_BYTES)
#define VMA_START (USER_BASE + HUGE_BYTES + 100 * PAGE_BYTES)
#define VMA_END (HUGE_BASE + HUGE_BYTES + 7 * PAGE_BYTES)

struct model {
	unsigned short seed[3];
	struct madeup *machine;
	uint64_t mm[WORKERS];
	uint16_t mappers[FRAMES]; /* a bit for each worker */
	int64_t swapped[WORKERS];
	int64_t in_vma[WORKERS];
};

static uint64_t below(struct model *model, uint64_t limit)
{
	return (uint64_t)nrand48(model->seed) % limit;
}

static void map(struct model *model, int worker, uint64_t address, uint64_t pfn, unsigned int level)
{
	*madeup_map(model->machine, model->mm[worker], address, pfn, level) ^=
		below(model, 2) ? ENTRY_ACCESSED : 0;
	for (uint64_t i = 0; i < (level == 1 ? 1 : HUGE_PAGES); i++, address += PAGE_BYTES) {
		model->mappers[pfn + i] |= 1 << worker;
		model->in_vma[worker] += address >= VMA_START && address < VMA_END;
	}
}

/* Where a worker differs from the others, it has a copy of its own, or has been swapped out. */
static void differ(struct model *model, int worker, uint64_t address)
{
	if (below(model, 2)) {
		map(model, worker, address, madeup_block(model->machine, USE_ANON, 0), 1);
		return;
	}
	*madeup_entry(model->machine, model->mm[worker], address, 1) =
		madeup_swapped(model->machine, 0, 77);
	model->swapped[worker]++;
}

/* In turn, a table is the same in all workers, has different gaps in each, and has odd entries. */
static void add_segment(struct model *model)
{
	for (uint64_t page = 0; page < SEGMENT_TABLES * HUGE_PAGES; page++) {
		const uint64_t pfn = madeup_block(model->machine, USE_ANON + below(model, 3), 0);
		const uint64_t address = USER_BASE + page * PAGE_BYTES,
			       sort = page / HUGE_PAGES % 3;

		for (int worker = 0; worker < WORKERS; worker++) {
			if (sort == 2 && !below(model, 20))
				differ(model, worker, address);
			else if (!sort || below(model, 4))
				map(model, worker, address, pfn, 1);
		}
		/* It was freed after the walk. */
		if (!below(model, 100)) {
			madeup_describe(model->machine, pfn, USE_BUDDY, 0);
			for (int worker = 0; worker < WORKERS; worker++)
				model->in_vma[worker] -=
					address >= VMA_START && model->mappers[pfn] >> worker & 1;
			model->mappers[pfn] = 0;
		}
	}
}

static void add_huge_pages(struct model *model)
{
	for (uint64_t i = 0; i < HUGE_COUNT; i++) {
		const uint64_t address = HUGE_BASE + i * HUGE_BYTES;
		const uint64_t pfn =
			madeup_block(model->machine, i ? USE_SHMEM : USE_HUGETLB, HUGE_ORDER);

		for (int worker = 0; worker < WORKERS; worker++) {
			if (i && !below(model, 4))
				map(model, worker, address + 5 * PAGE_BYTES, pfn + 5, 1);
			else
				map(model, worker, address, pfn, 2);
		}
	}
}

static void add_private_pages(struct model *model)
{
	for (int worker = 0; worker < WORKERS; worker++)
		for (uint64_t i = 0; i < PRIVATE_PAGES; i++)
			map(model, worker, PRIVATE_BASE + i * PAGE_BYTES,
			    madeup_block(model->machine, USE_ANON, 0), 1);
	for (uint64_t i = 0; i < SPARSE_TABLES; i++)
		differ(model, 0, SPARSE_BASE + i * HUGE_BYTES);
}

static void add_worker(struct model *model, int worker)
{
	struct madeup *machine = model->machine;
	const uint64_t mm = madeup_process(machine, FIRST_PID + worker),
		       vma = madeup_object(machine, 64);

	model->mm[worker] = mm;
	madeup_set(machine, vma, "vm_area_struct.vm_mm", mm);
	madeup_set(machine, vma, "vm_area_struct.vm_start", VMA_START);
	madeup_set(machine, vma, "vm_area_struct.vm_end", VMA_END);
	madeup_set(machine, mm + madeup_value(machine, "mm_struct.mm_mt"), "maple_tree.ma_root",
		   vma);
	madeup_set(machine, mm, "mm_struct.map_count", 1);
}

/* Each part lies across the end of a section or of a node. */
static struct madeup *make_server(struct model *model, enum dialect dialect)
{
	const uint64_t middle = FRAMES / 2;
	struct madeup *machine = madeup_new_with(
		dialect, 4, (struct ram_range[]){ { 1, middle, 0 }, { middle, FRAMES, 1 }, { 0 } });

	model->machine = machine;
	for (int worker = 0; worker < WORKERS; worker++)
		add_worker(model, worker);
	machine->next_pfn = SECTION_PAGES - 1000;
	add_segment(model);
	machine->next_pfn = middle - 1000;
	add_private_pages(model);
	machine->next_pfn = 2 * SECTION_PAGES - 1000;
	add_huge_pages(model);
	for (enum use use = 0; use < USE_COUNT; use++)
		madeup_block(machine, use, use == USE_POISONED ? 0 : 3);
	return machine;
}

static void assert_worker(const struct model *model, int worker)
{
	const struct process *row = madeup_row(model->machine, FIRST_PID + worker);
	int64_t unique = 0, shared = 0, shares = 0;

	for (size_t pfn = 0; pfn < FRAMES; pfn++) {
		if (model->mappers[pfn] >> worker & 1) {
			const int mappers = __builtin_popcount(model->mappers[pfn]);

			++*(mappers == 1 ? &unique : &shared);
			shares += WHOLE / mappers;
		}
	}
	assert_int_equal(row->usage.unique, bytes_of(unique));
	assert_int_equal(row->usage.shared, bytes_of(shared));
	assert_in_range(row->usage.weighted - bytes_of(shares) / WHOLE, 0, 1);
	assert_int_equal(row->usage.swap, bytes_of(model->swapped[worker]));
	assert_int_equal(row->mappings.count, model->machine->options.verbose);
	ARRAY_FOR_EACH(mapping, &row->mappings)
		assert_int_equal(mapping->usage.unique + mapping->usage.shared,
				 bytes_of(model->in_vma[worker]));
}

static void assert_same(const struct snapshot *one, const struct snapshot *other)
{
	assert_memory_equal(&one->sheet, &other->sheet, sizeof(one->sheet));
	for (size_t i = 0; i < one->nodes.count; i++)
		assert_memory_equal(&one->nodes.items[i].sheet, &other->nodes.items[i].sheet,
				    sizeof(one->sheet));
	assert_int_equal(one->processes.count, other->processes.count);
	for (size_t i = 0; i < one->processes.count; i++) {
		const struct process *row = &one->processes.items[i],
				     *same = &other->processes.items[i];

		assert_memory_equal(&row->usage, &same->usage, sizeof(row->usage));
		assert_int_equal(row->resident, same->resident);
		assert_int_equal(row->page_tables, same->page_tables);
	}
}

static void test_any_number_of_threads_matches_the_model(void **state)
{
	static const size_t counts[] = { 1, 2, 3, MADEUP_THREADS, CENSUS_THREADS_MAX };

	for (unsigned short seed = 0; seed < SEEDS; seed++) {
		struct model model = { .seed = { 3, seed, dialect_of(state) } };
		AUTO(madeup_free) struct madeup *machine = make_server(&model, dialect_of(state));
		AUTO(snapshot_free) struct snapshot *alone = NULL;

		machine->options.verbose = seed % 2;
		for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
			machine->options.threads = counts[i];
			assert_int_equal(madeup_census(machine)->sheet.lines[LINE_PROCESS_UNSEEN],
					 0);
			for (int worker = 0; worker < WORKERS; worker++)
				assert_worker(&model, worker);
			if (alone)
				assert_same(alone, machine->snapshot);
			else
				alone = MOVE(machine->snapshot);
		}
		assert_ptr_equal(machine->twins[MADEUP_THREADS - 2].context, machine);
	}
}

static void test_struct_pages_that_cannot_be_read_are_the_same_loss(void **state)
{
	struct model model = { .seed = { 4, 0, dialect_of(state) } };
	AUTO(madeup_free) struct madeup *machine = make_server(&model, dialect_of(state));
	AUTO(snapshot_free) struct snapshot *alone = NULL;

	machine->unreadable = (struct pfn_range){ FRAMES - 2 * HUGE_PAGES, FRAMES - HUGE_PAGES };
	assert_true(madeup_census(machine)->sheet.lines[LINE_UNACCOUNTED_UNREAD] >=
		    bytes_of(HUGE_PAGES));
	alone = MOVE(machine->snapshot);
	machine->options.threads = 3;
	assert_same(alone, madeup_census(machine));
}

static void test_a_small_budget_has_one_thread(void **state)
{
	struct model model = { .seed = { 5, 0, dialect_of(state) } };
	AUTO(madeup_free) struct madeup *machine = make_server(&model, dialect_of(state));

	machine->options.threads = MADEUP_THREADS;
	machine->options.budget_bytes = 16 * MIB;
	madeup_census(machine);
	assert_null(machine->twins[0].context);
	for (int worker = 0; worker < WORKERS; worker++)
		assert_worker(&model, worker);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_EACH_DIALECT(test_any_number_of_threads_matches_the_model),
		IN_EACH_DIALECT(test_struct_pages_that_cannot_be_read_are_the_same_loss),
		IN_EACH_DIALECT(test_a_small_budget_has_one_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
