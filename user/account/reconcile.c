// SPDX-License-Identifier: MIT
/* Holds the tracers' page records against what the sweep finds, and repairs the stale ones. */
#include "account/reconcile.h"

#include <errno.h>

#include "base/cleanup.h"
#include "machine/geometry.h"

/* Which records cannot be right for a page of some line. */
enum stale {
	STALE_PAGE = 1 << 0,
	STALE_OBJECT = 1 << 1,
};

struct reconciler {
	const struct page_owners *owners;
	uint8_t stale[LINE_COUNT];
	uint64_t section; /* the last one used, and its records */
	const uint32_t *records;
	uint64_t repaired;
};

static unsigned int stale_records(enum line line, bool slab_is_traced)
{
	enum total total = line_infos[line].total;

	if (line == LINE_FREE_BUDDY || line == LINE_FREE_PERCPU)
		return STALE_PAGE | STALE_OBJECT;
	if (!slab_is_traced)
		return 0;
	if (line == LINE_KERNEL_SLAB)
		return STALE_PAGE;
	/* Before Linux 6.18 a large kmalloc has no marker, so it can be in any other line. */
	return total == TOTAL_PROCESS || total == TOTAL_CACHE ? STALE_OBJECT : 0;
}

int reconciler_new(const struct page_owners *owners, struct reconciler **out)
{
	struct reconciler *reconciler = calloc(1, sizeof(*reconciler));

	if (!reconciler)
		return -ENOMEM;
	reconciler->owners = owners;
	reconciler->section = UINT64_MAX;
	for (enum line line = 0; line < LINE_COUNT; line++)
		reconciler->stale[line] = stale_records(line, owners->slab_bit);
	owners->begin(owners->context);
	*out = reconciler;
	return 0;
}

void reconciler_free(struct reconciler **reconciler)
{
	memory_free(reconciler);
}

static const uint32_t *records_from(struct reconciler *reconciler, uint64_t pfn)
{
	const struct page_owners *owners = reconciler->owners;

	if (reconciler->section != pfn >> SECTION_SHIFT) {
		reconciler->section = pfn >> SECTION_SHIFT;
		reconciler->records = owners->section(owners->context, reconciler->section);
	}
	return reconciler->records ? reconciler->records + pfn % SECTION_PAGES : NULL;
}

static void check_record(struct reconciler *reconciler, uint64_t pfn, uint32_t record,
			 enum line line)
{
	const struct page_owners *owners = reconciler->owners;

	if (!(reconciler->stale[line] & (record & owners->slab_bit ? STALE_OBJECT : STALE_PAGE)))
		return;
	/* A slab page whose sampled object is not yet handed out is routine, not a missed event. */
	if (owners->drop(owners->context, pfn, record) && line != LINE_KERNEL_SLAB)
		reconciler->repaired++;
}

void reconcile_block(struct reconciler *reconciler, uint64_t pfn, uint64_t pages, enum line line)
{
	if (!reconciler->stale[line])
		return;
	while (pages) {
		uint64_t count = MIN(pages, SECTION_PAGES - pfn % SECTION_PAGES);
		const uint32_t *records = records_from(reconciler, pfn);

		for (uint64_t i = 0; records && i < count; i++) {
			uint32_t record = __atomic_load_n(&records[i], __ATOMIC_RELAXED);

			if (record)
				check_record(reconciler, pfn + i, record, line);
		}
		pfn += count;
		pages -= count;
	}
}

bool reconcile_owner(struct reconciler *reconciler, uint64_t pfn, struct page_owner *out)
{
	const uint32_t *records = records_from(reconciler, pfn);
	uint32_t record = records ? __atomic_load_n(records, __ATOMIC_RELAXED) : 0;

	return record && reconciler->owners->describe(reconciler->owners->context, record, out);
}

void reconcile_finish(struct reconciler *reconciler)
{
	reconciler->owners->end(reconciler->owners->context, reconciler->repaired);
	reconciler->repaired = 0;
}
