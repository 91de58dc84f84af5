// SPDX-License-Identifier: MIT
/* A ring of sections: any thread fills the next free slot, and the sweep empties them in order. */
#include "account/scan_ahead.h"

#include <pthread.h>

#include "account/budget.h"
#include "base/cleanup.h"

#define SLOTS_PER_LANE 2

struct slot {
	ARRAY(struct scan_run) runs;
	ARRAY(uint32_t) confirmed;
	bool full;
};

struct scan_ahead {
	struct census *census;
	struct scan_request rules;
	ARRAY(struct pfn_range) sections;	      /* the parts of them that are swept */
	struct account *accounts[CENSUS_THREADS_MAX]; /* for each lane */
	struct slot slots[SLOTS_PER_LANE * CENSUS_THREADS_MAX];
	size_t slot_count;

	pthread_mutex_t lock; /* guards these, and each slot's `full` */
	pthread_cond_t changed;
	size_t begun;	/* how many sections have been given to a thread */
	size_t current; /* the one that the sweep is in */
	bool stopped;
};

static int list_sections(struct scan_ahead *ahead)
{
	ARRAY_FOR_EACH(range, &ahead->census->machine->geometry->ram) {
		const uint64_t end = deferred_start(ahead->census, range);

		for (uint64_t pfn = range->start; pfn < end;
		     pfn = (pfn | (SECTION_PAGES - 1)) + 1) {
			struct pfn_range *section = ARRAY_PUSH(&ahead->sections);

			if (!section)
				return -ENOMEM;
			*section = (struct pfn_range){ pfn,
						       MIN(end, (pfn | (SECTION_PAGES - 1)) + 1) };
		}
	}
	return 0;
}

struct scan_ahead *scan_ahead_new(struct census *census, const struct memmap_cursor *cursor)
{
	const size_t lanes = census->crew.count, accounts = census->accounts.count;
	AUTO(scan_ahead_free) struct scan_ahead *ahead = NULL;

	if (lanes == 1 || !cursor->can_scan || !census_has_marks(census) ||
	    (int64_t)(lanes * accounts * sizeof(struct account)) > budget_spare_bytes(census) / 4)
		return NULL;
	ahead = calloc(1, sizeof(*ahead));
	if (!ahead)
		return NULL;
	ahead->census = census;
	ahead->rules = cursor->request;
	ahead->slot_count = SLOTS_PER_LANE * lanes;
	pthread_mutex_init(&ahead->lock, NULL);
	pthread_cond_init(&ahead->changed, NULL);
	ahead->accounts[0] = census->accounts.items;
	for (size_t lane = 1; lane < lanes; lane++) {
		ahead->accounts[lane] = calloc(accounts + 1, sizeof(struct account));
		if (!ahead->accounts[lane])
			return NULL;
	}
	return list_sections(ahead) ? NULL : MOVE(ahead);
}

void scan_ahead_free(struct scan_ahead **variable)
{
	struct scan_ahead *ahead = *variable;

	if (!ahead)
		return;
	for (size_t lane = 1; lane < CENSUS_THREADS_MAX && ahead->accounts[lane]; lane++) {
		for (size_t i = 0; i < ahead->census->accounts.count; i++)
			account_add(&ahead->census->accounts.items[i], &ahead->accounts[lane][i]);
		free(ahead->accounts[lane]);
	}
	for (size_t i = 0; i < ahead->slot_count; i++) {
		ARRAY_FREE(&ahead->slots[i].runs);
		ARRAY_FREE(&ahead->slots[i].confirmed);
	}
	ARRAY_FREE(&ahead->sections);
	pthread_cond_destroy(&ahead->changed);
	pthread_mutex_destroy(&ahead->lock);
	memory_free(variable);
}

/* What the sweep would do with a run of small user pages that are all mapped. */
static uint32_t confirm(const struct census *census, struct account *accounts,
			const struct scan_run *run, uint64_t pfn)
{
	const uint8_t *struct_page = (const uint8_t *)run->words;
	struct page_info page;

	if (!page_is_mapped(&census->layout, struct_page))
		return 0;
	page_decode(&census->layout, struct_page,
		    geometry_struct_page(census->machine->geometry, pfn), &page);
	if (page.order ||
	    (page.kind != PAGE_ANON && page.kind != PAGE_FILE && page.kind != PAGE_SHMEM))
		return 0;
	return accounts_confirm(accounts, marks_at(&census->ledger.marks, pfn), run->alike,
				page_parts(&page, false));
}

/* After a failure the runs end early, and the sweep copies the other struct pages itself. */
static void fill(const struct scan_ahead *ahead, const struct lane *lane, struct pfn_range section,
		 struct slot *slot)
{
	const struct census *census = ahead->census;
	struct account *accounts = ahead->accounts[lane - census->crew.items];
	const struct kmem *kmem = lane->reader->kmem;
	struct scan_request request = ahead->rules;
	const struct page_scan *scan;

	slot->runs.count = slot->confirmed.count = 0;
	for (request.pfn = section.start; request.pfn < section.end;
	     request.pfn += scan->done_pages) {
		request.address = geometry_struct_page(census->machine->geometry, request.pfn);
		request.pages = MIN(section.end - request.pfn, SCAN_PAGES_MAX);
		scan = kmem->scan(kmem->context, &request);
		if (!scan || !scan->done_pages)
			return;
		for (const struct scan_run *run = scan->runs; run < scan->runs + scan->count;
		     run++) {
			uint32_t *confirmed = ARRAY_PUSH(&slot->confirmed);
			struct scan_run *copy = confirmed ? ARRAY_PUSH(&slot->runs) : NULL;

			if (!copy)
				return;
			*copy = *run;
			copy->first += request.pfn - section.start;
			*confirmed = confirm(census, accounts, run, request.pfn + run->first);
		}
	}
}

/* With the lock, which it lets go of meanwhile. Fills a slot, or else waits for a change. */
static void work_or_wait(struct scan_ahead *ahead, const struct lane *lane)
{
	const size_t next = ahead->begun;
	struct slot *slot = &ahead->slots[next % ahead->slot_count];

	if (next == ahead->sections.count || next == ahead->current + ahead->slot_count) {
		pthread_cond_wait(&ahead->changed, &ahead->lock);
		return;
	}
	ahead->begun++;
	pthread_mutex_unlock(&ahead->lock);
	fill(ahead, lane, ahead->sections.items[next], slot);
	pthread_mutex_lock(&ahead->lock);
	slot->full = true;
	pthread_cond_broadcast(&ahead->changed);
}

void scan_ahead_help(struct scan_ahead *ahead, struct lane *lane)
{
	pthread_mutex_lock(&ahead->lock);
	while (!ahead->stopped && ahead->begun < ahead->sections.count)
		work_or_wait(ahead, lane);
	pthread_mutex_unlock(&ahead->lock);
}

void scan_ahead_stop(struct scan_ahead *ahead)
{
	pthread_mutex_lock(&ahead->lock);
	ahead->stopped = true;
	pthread_cond_broadcast(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
}

struct scanned scan_ahead_take(void *context, uint64_t pfn)
{
	struct scan_ahead *ahead = context;
	const struct pfn_range *section;
	struct slot *slot;

	pthread_mutex_lock(&ahead->lock);
	for (;;) {
		section = &ahead->sections.items[ahead->current];
		slot = &ahead->slots[ahead->current % ahead->slot_count];
		while (!slot->full)
			work_or_wait(ahead, &ahead->census->crew.items[0]);
		if (pfn < section->end)
			break;
		slot->full = false;
		ahead->current++;
		pthread_cond_broadcast(&ahead->changed);
	}
	pthread_mutex_unlock(&ahead->lock);
	return (struct scanned){ section->start, section->end, slot->runs.items,
				 slot->confirmed.items, slot->runs.count };
}
