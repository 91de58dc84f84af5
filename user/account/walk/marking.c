// SPDX-License-Identifier: MIT
/* The visitor of the walk. It leaves its guard before it returns to the walker. */
#include "account/walk/marking.h"

#include "machine/arch.h"

#define HUGE_PAGE_PAGES TABLE_ENTRIES

/* The account for `address`. Lowers `pages` to those that belong to it too. */
static uint32_t account_at(struct marking *marking, uint64_t address, uint64_t *pages)
{
	const struct space *space = marking->space;
	const struct vma *vmas = marking->vmas->list.items, *vma;

	while (marking->next_vma < space->mappings.count && vmas[marking->next_vma].end <= address)
		marking->next_vma++;
	if (marking->next_vma == space->mappings.count)
		return space->first_account;
	vma = &vmas[marking->next_vma];
	if (address < vma->start) {
		*pages = MIN(*pages, howmany(vma->start - address, PAGE_BYTES));
		return space->first_account;
	}
	*pages = MIN(*pages, howmany(vma->end - address, PAGE_BYTES));
	return space->first_account + 1 + marking->next_vma;
}

/* What a mark becomes with one more mapping. */
static inline uint32_t mark_after(uint32_t before, uint32_t account)
{
	if (mark_tag(before) == MARK_UNIQUE)
		return mark_make(MARK_SHARED, 2);
	if (mark_tag(before) != MARK_SHARED)
		return mark_make(MARK_UNIQUE, account);
	return before + (mark_value(before) < MARK_SHARERS_MAX);
}

static inline void log_mappers(struct lane *lane, uint32_t before, uint32_t account, uint64_t pfn,
			       uint64_t pages)
{
	if (mark_tag(before) == MARK_UNIQUE)
		share_log_add_run(&lane->first_mappers, mark_value(before), pfn, pages);
	if (mark_tag(before) == MARK_UNIQUE ||
	    (mark_tag(before) == MARK_SHARED && mark_value(before) < MARK_SHARERS_MAX))
		share_log_add_run(&lane->later_mappers, account, pfn, pages);
}

static inline void mark_page(struct lane *lane, uint32_t account, uint64_t pfn, uint32_t *mark)
{
	const uint32_t before = *mark;

	*mark = before ? mark_after(before, account) : mark_make(MARK_UNIQUE, account);
	if (before)
		log_mappers(lane, before, account, pfn, 1);
}

/* Adjacent pages mostly have equal marks. Returns how many it has marked, which may be none. */
static uint64_t mark_alike(struct lane *lane, uint32_t account, uint64_t pfn, uint32_t *marks,
			   uint64_t pages)
{
	const uint32_t before = marks[0], after = mark_after(before, account);
	uint64_t done = 0;

	for (; done + MARKS_AT_ONCE <= pages && marks_all_equal(marks + done, before);
	     done += MARKS_AT_ONCE)
		for (int i = 0; i < MARKS_AT_ONCE; i++)
			marks[done + i] = after;
	if (done)
		log_mappers(lane, before, account, pfn, done);
	return done;
}

static void mark_run(struct lane *lane, uint32_t account, uint64_t pfn, uint32_t *marks,
		     uint64_t pages)
{
	if (pages >= HUGE_PAGE_PAGES && shared_tables_take_run(&lane->shared, account, pfn, pages))
		return;
	for (uint64_t i = 0, done; i < pages; i += done) {
		const uint64_t in_block = MARK_BLOCK_PAGES - (pfn + i) % MARK_BLOCK_PAGES;

		mark_guard_enter(&lane->guard, pfn + i);
		done = mark_alike(lane, account, pfn + i, marks + i, MIN(pages - i, in_block));
		if (!done)
			mark_page(lane, account, pfn + i, marks + i);
		done = MAX(done, 1);
	}
}

static void visit_pages(void *context, uint64_t address, uint64_t pfn, uint64_t count)
{
	struct marking *marking = context;
	uint32_t *marks = marks_at(&marking->census->ledger.marks, pfn);

	marking->pages += count;
	for (uint64_t i = 0; marks && i < count;) {
		uint64_t pages = count - i;
		const uint32_t account = account_at(marking, address + i * PAGE_BYTES, &pages);

		mark_run(marking->lane, account, pfn + i, marks + i, pages);
		i += pages;
	}
	mark_guard_leave(&marking->lane->guard);
}

static void visit_pfns(void *context, uint64_t address, const uint64_t *pfns, uint64_t count)
{
	struct marking *marking = context;
	const struct marks marks = marking->census->ledger.marks;
	struct lane *lane = marking->lane;
	uint32_t *places[TABLE_ENTRIES];

	marking->pages += count;
	if (!marks.words)
		return;
	/* PFNs come in no order, so all their marks are asked for before the first is needed. */
	for (uint64_t i = 0; i < count; i++) {
		places[i] = marks_at(&marks, pfns[i]);
		__builtin_prefetch(places[i], 1);
	}
	for (uint64_t i = 0; i < count;) {
		uint64_t pages = count - i;
		const uint32_t account = account_at(marking, address + i * PAGE_BYTES, &pages);
		const uint64_t end = MIN(i + pages, count);

		for (; i < end; i++) {
			mark_guard_enter(&lane->guard, pfns[i]);
			mark_page(lane, account, pfns[i], places[i]);
		}
	}
	mark_guard_leave(&lane->guard);
}

static bool visit_last_level(void *context, uint64_t address, uint64_t entries[TABLE_ENTRIES])
{
	struct marking *marking = context;
	uint64_t pages = TABLE_ENTRIES;
	const uint32_t account = account_at(marking, address, &pages);
	bool all = false;

	if (pages == TABLE_ENTRIES && census_has_marks(marking->census))
		marking->pages +=
			shared_tables_take(&marking->lane->shared, account, address, entries, &all);
	mark_guard_leave(&marking->lane->guard);
	return all;
}

static void post_swap(struct marking *marking)
{
	if (!marking->swap_pages)
		return;
	pthread_mutex_lock(marking->lock);
	marking->census->accounts.items[marking->swap_account].swap_pages += marking->swap_pages;
	pthread_mutex_unlock(marking->lock);
	marking->swap_pages = 0;
}

static void visit_swapped(void *context, uint64_t address)
{
	struct marking *marking = context;
	uint64_t pages = 1;
	const uint32_t account = account_at(marking, address, &pages);

	if (account != marking->swap_account)
		post_swap(marking);
	marking->swap_account = account;
	marking->swap_pages++;
}

static enum table_choice visit_table(void *context, uint64_t address, unsigned int level,
				     uint64_t pfn)
{
	struct marking *marking = context;
	uint32_t *mark = marks_at(&marking->census->ledger.marks, pfn);

	(void)address;
	(void)level;
	mark_guard_enter(&marking->lane->guard, pfn);
	/* A shared mark must stay: the log refers to it. */
	if (mark && mark_tag(*mark) != MARK_SHARED)
		*mark = mark_make(MARK_HEAD, marking->space->tables);
	mark_guard_leave(&marking->lane->guard);
	return marking->tables_left-- > 0 ? TABLE_ENTER : TABLE_STOP;
}

bool marking_run(struct marking *marking)
{
	const struct table_visitor visitor = {
		.context = marking,
		.table = visit_table,
		.pages = visit_pages,
		.scattered = visit_pfns,
		.swapped = visit_swapped,
		.last_level = visit_last_level,
		.part = marking->part,
		.parts = marking->parts,
	};
	bool walked;

	marking->tables_left = marking->space->tables_max;
	walked = table_walk_user(marking->lane->walker, marking->space->mm, &visitor);
	post_swap(marking);
	return walked;
}
