// SPDX-License-Identifier: MIT
/*
 * A page that was given back with MADV_FREE and then written again still looks freed in its struct
 * page. Only its entry is dirty, so an address space with such pages is walked once more.
 */
#include "account/state.h"

struct clean_walk {
	const struct marks *marks;
	int64_t tables_left;
	uint64_t pages;
};

static enum table_choice visit_table(void *context, uint64_t address, unsigned int level,
				     uint64_t pfn)
{
	struct clean_walk *walk = context;

	(void)address, (void)level, (void)pfn;
	return walk->tables_left-- > 0 ? TABLE_ENTER : TABLE_STOP;
}

static void visit_pages(void *context, uint64_t address, uint64_t pfn, uint64_t count)
{
	struct clean_walk *walk = context;
	const uint32_t *marks = marks_at(walk->marks, pfn);

	(void)address;
	for (uint64_t i = 0; i < count; i++)
		walk->pages += mark_tag(marks[i]) == MARK_CONFIRMED &&
			       (mark_parts(marks[i]) & PART_BIT(PART_LAZY_FREE));
}

int64_t lazy_free_bytes(struct census *census, const struct space *space)
{
	struct clean_walk walk = { &census->ledger.marks, space->tables_max, 0 };
	const struct table_visitor visitor = {
		.context = &walk,
		.table = visit_table,
		.pages = visit_pages,
		.only_clean = true,
	};

	reader_forget(&census->reader);
	if (!space_exists(&census->reader, space) ||
	    !table_walk_user(census->walker, space->mm, &visitor))
		return UNKNOWN;
	return (int64_t)(walk.pages * PAGE_BYTES);
}
