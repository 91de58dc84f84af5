// SPDX-License-Identifier: MIT
/* Walks chosen address spaces once more, for what is resident and what of that was touched. */
#include "account/state.h"
#include "base/cleanup.h"
#include "model/row_types.h"

#define WORD_BITS 64

struct touch_walk {
	struct census *census;
	struct touch_survey *survey;
	uint64_t *resident_pfns; /* a bit for each, so that shared pages count once */
	uint64_t *touched_pfns;
	struct touched_process sizes;
	const struct space *space;
	size_t next_mapping;
	int64_t tables_left;
	bool only_accessed; /* this walk meets no other pages */
};

static bool first_sight(uint64_t *pfns, uint64_t pfn)
{
	uint64_t bit = 1ULL << pfn % WORD_BITS;
	bool first = !(pfns[pfn / WORD_BITS] & bit);

	pfns[pfn / WORD_BITS] |= bit;
	return first;
}

static struct touched_mapping *mapping_at(struct touch_walk *walk, uint64_t address)
{
	for (; walk->next_mapping < walk->space->mappings.count; walk->next_mapping++) {
		const struct mapping *mapping = &walk->space->mappings.items[walk->next_mapping];

		if (address < mapping->start)
			break;
		if (address - mapping->start < (uint64_t)mapping->usage.virtual)
			return &walk->sizes.mappings.items[walk->next_mapping];
	}
	return NULL;
}

static void count_page(struct touch_walk *walk, uint64_t address, uint64_t pfn)
{
	struct touched_mapping *mapping = mapping_at(walk, address), outside = { 0 };
	struct touch_survey *survey = walk->survey;
	struct census *census = walk->census;
	const int64_t bytes = PAGE_BYTES;
	struct page_info head;

	if (!mapping)
		mapping = &outside;
	if (!walk->only_accessed) {
		walk->sizes.resident += bytes;
		mapping->resident += bytes;
		survey->result.resident += first_sight(walk->resident_pfns, pfn) * bytes;
	}
	if (walk->only_accessed ||
	    (survey->touched &&
	     survey->touched(survey->context,
			     page_find_head(&census->reader, &census->layout, pfn, &head)))) {
		walk->sizes.working_set += bytes;
		mapping->working_set += bytes;
		survey->result.working_set += first_sight(walk->touched_pfns, pfn) * bytes;
	}
}

static void visit_pages(void *context, uint64_t address, uint64_t pfn, uint64_t count)
{
	struct touch_walk *walk = context;

	for (uint64_t i = 0; i < count; i++) {
		/* The sweep has marked as its own what counts for no process, as the zero page. */
		if (ledger_entry_of(&walk->census->ledger, pfn + i))
			continue;
		/* A page that came after the first walk would be touched, yet not resident. */
		if (!walk->only_accessed ||
		    (walk->resident_pfns[(pfn + i) / WORD_BITS] >> (pfn + i) % WORD_BITS & 1))
			count_page(walk, address + i * PAGE_BYTES, pfn + i);
	}
}

static enum table_choice visit_table(void *context, uint64_t address, unsigned int level,
				     uint64_t pfn)
{
	struct touch_walk *walk = context;

	(void)address, (void)level, (void)pfn;
	return walk->tables_left-- > 0 ? TABLE_ENTER : TABLE_STOP;
}

static bool walk_space(struct touch_walk *walk, bool only_accessed)
{
	const struct table_visitor visitor = {
		.context = walk,
		.table = visit_table,
		.pages = visit_pages,
		.only_accessed = only_accessed,
	};

	walk->only_accessed = only_accessed;
	walk->next_mapping = 0;
	walk->tables_left = walk->space->tables_max;
	return table_walk_user(walk->census->walker, walk->space->mm, &visitor);
}

/* It was listed before the sweep, so look afresh. */
static bool still_exists(struct reader *reader, const struct space *space)
{
	reader_forget(reader);
	return space_exists(reader, space);
}

static int measure(struct touch_walk *walk, const struct process *process)
{
	struct touched_process *row;

	walk->sizes = (struct touched_process){
		.pid = process->pid,
		.start_time = process->start_time,
		.comm = process->comm,
		.cgroup = process->cgroup,
	};
	ARRAY_FOR_EACH(mapping, &walk->space->mappings) {
		struct touched_mapping *added = ARRAY_PUSH(&walk->sizes.mappings);

		if (!added)
			return -ENOMEM;
		*added = (struct touched_mapping){ .start = mapping->start,
						   .type = mapping->type,
						   .file = mapping->file };
	}
	if (!still_exists(&walk->census->reader, walk->space) || !walk_space(walk, false) ||
	    (!walk->survey->touched && !walk_space(walk, true)) ||
	    !still_exists(&walk->census->reader, walk->space))
		return 0; /* it has ended */
	row = ARRAY_PUSH(&walk->survey->result.processes);
	if (!row)
		return -ENOMEM;
	*row = walk->sizes;
	walk->sizes.mappings.any = (struct array){ 0 };
	return 0;
}

int touched_measure(struct census *census)
{
	struct touch_survey *survey = census->options->survey;
	size_t words = survey ? geometry_end_pfn(census->machine->geometry) / WORD_BITS + 1 : 0;
	AUTO(memory_free) uint64_t *pfns = survey ? calloc(2 * words, sizeof(*pfns)) : NULL;
	struct touch_walk walk = { .census = census, .survey = survey, .resident_pfns = pfns };
	int err = 0;

	if (!pfns)
		return survey ? -ENOMEM : 0;
	walk.touched_pfns = pfns + words;
	reader_forget(&census->reader);
	ARRAY_FOR_EACH(space, &census->spaces) {
		walk.space = space;
		ARRAY_FOR_EACH(index, &space->processes) {
			const struct process *process = &census->snapshot->processes.items[*index];

			if (!err && space->walked && process_rows.matches(process, &survey->filter))
				err = measure(&walk, process);
			ARRAY_FREE(&walk.sizes.mappings);
		}
	}
	return err;
}
