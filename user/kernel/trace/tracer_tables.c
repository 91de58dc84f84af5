// SPDX-License-Identifier: MIT
/* Repairs page records and reclaims owner slots, beside the running programs. */
#include "kernel/trace/tracer_tables.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

#define RESERVED_KEY 2 /* even, unlike every real key */

void tables_prepare(struct trace_tables *tables)
{
	for (uint32_t index = 0; index < OWNER_FIRST_SLOT; index++) {
		tables->owners[index].key = RESERVED_KEY;
		if (index >= OWNER_SLOT_KERNEL)
			tables->owners[index].kind = SLOT_KERNEL;
	}
	tables->owners[OWNER_SLOT_NOBODY].kind = SLOT_CGROUP;
}

uint32_t tables_heir(const struct trace_tables *tables, const struct owner_slot *slot)
{
	uint32_t heir = slot->heir % OWNER_SLOTS;

	return slot_kind(&tables->owners[heir]) == SLOT_CGROUP ? heir : OWNER_SLOT_NOBODY;
}

void tables_begin_sweep(struct trace_tables *tables)
{
	__atomic_fetch_add(&tables->shared->epoch, 1U << RECORD_EPOCH_SHIFT, __ATOMIC_SEQ_CST);
}

uint32_t *tables_section(const struct trace_tables *tables, uint64_t section)
{
	if (section >= tables->section_limit || !tables->sections[section])
		return NULL;
	return tables->records[tables->sections[section] - 1].pages;
}

uint32_t tables_page_site(const struct trace_tables *tables, uint64_t pfn)
{
	const uint32_t *records = tables_section(tables, pfn >> TRACE_SECTION_SHIFT);
	const uint32_t record =
		records ? __atomic_load_n(&records[pfn % TRACE_SECTION_PAGES], __ATOMIC_RELAXED) :
			  0;

	return record & RECORD_SLAB ? 0 : (record >> RECORD_SITE_SHIFT) % SITE_SLOTS;
}

static void count_record(struct trace_tables *tables, uint32_t record, int change)
{
	struct owner_slot *slot = &tables->owners[record & RECORD_OWNER_MASK];

	__atomic_fetch_add(record & RECORD_SLAB ? &slot->slab : &slot->pages, change,
			   __ATOMIC_RELAXED);
}

/* Fails if the kernel got there first, and has then done the counting itself. */
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it
static bool replace_record(struct trace_tables *tables, uint32_t *place, uint32_t old, uint32_t new)
{
	if (!__atomic_compare_exchange_n(place, &old, new, false, __ATOMIC_SEQ_CST,
					 __ATOMIC_RELAXED))
		return false;
	if (new)
		count_record(tables, new, 1);
	count_record(tables, old, -1);
	return true;
}

bool tables_drop_record(struct trace_tables *tables, uint64_t pfn, uint32_t record)
{
	uint32_t *records = tables_section(tables, pfn >> TRACE_SECTION_SHIFT);

	/* The sweep may have seen the page before this allocation. The next sweep will know. */
	if (!records || record >> RECORD_EPOCH_SHIFT == tables->shared->epoch >> RECORD_EPOCH_SHIFT)
		return false;
	return replace_record(tables, &records[pfn % TRACE_SECTION_PAGES], record, 0);
}

static bool has_records(const struct owner_slot *slot)
{
	return __atomic_load_n(&slot->pages, __ATOMIC_RELAXED) ||
	       __atomic_load_n(&slot->slab, __ATOMIC_RELAXED);
}

static void release_slot(struct owner_slot *slot, struct owner_slot *successor)
{
	__atomic_fetch_add(&successor->faults, slot->faults, __ATOMIC_RELAXED);
	__atomic_fetch_add(&successor->mmaps, slot->mmaps, __ATOMIC_RELAXED);
	if (!slot->ended)
		__atomic_fetch_add(&successor->mapped_pages, slot->mapped_pages, __ATOMIC_RELAXED);
	memset(&slot->pages, 0, sizeof(*slot) - offsetof(struct owner_slot, pages));
	__atomic_store_n(&slot->key, 0, __ATOMIC_RELEASE);
}

/* The nearest cgroup, from the slot's heir up, that has not been removed. */
static uint32_t living_heir(const struct trace_tables *tables, const struct owner_slot *slot)
{
	for (uint32_t steps = 0; steps < OWNER_SLOTS; steps++) {
		uint32_t heir = tables_heir(tables, slot);

		slot = &tables->owners[heir];
		if (!slot->ended)
			return heir;
	}
	return OWNER_SLOT_NOBODY;
}

static int compare_by_process(const void *left, const void *right, void *table)
{
	const struct owner_slot *owners = table;

	return COMPARE(owners[*(const uint16_t *)left].id, owners[*(const uint16_t *)right].id);
}

/* Lists the processes' slots in `order`, with those of one process side by side. */
static size_t list_processes(struct trace_tables *tables)
{
	size_t count = 0;

	for (uint32_t index = OWNER_FIRST_SLOT; index < OWNER_SLOTS; index++)
		if (slot_kind(&tables->owners[index]) == SLOT_PROCESS)
			tables->order[count++] = index;
	qsort_r(tables->order, count, sizeof(tables->order[0]), compare_by_process, tables->owners);
	return count;
}

typedef void process_visitor(struct trace_tables *tables, const uint16_t *slots, size_t count);

static void for_each_process(struct trace_tables *tables, process_visitor *visit)
{
	size_t count = list_processes(tables);

	for (size_t first = 0, end = 0; first < count; first = end) {
		uint64_t id = tables->owners[tables->order[first]].id;

		while (end < count && tables->owners[tables->order[end]].id == id)
			end++;
		visit(tables, &tables->order[first], end - first);
	}
}

/* The kernel marks only the slot of a process's last cgroup. */
static void release_if_ended(struct trace_tables *tables, const uint16_t *slots, size_t count)
{
	bool ended = false;

	for (size_t i = 0; i < count; i++)
		ended |= tables->owners[slots[i]].ended;
	for (size_t i = 0; ended && i < count; i++) {
		struct owner_slot *slot = &tables->owners[slots[i]];

		slot->ended = true;
		if (!has_records(slot))
			release_slot(slot, &tables->owners[tables_heir(tables, slot)]);
	}
}

/*
 * Detaches a process from removed cgroups. One that lives on keeps what it allocated there, in
 * one slot for each cgroup that inherits, however many cgroups it has passed through.
 */
static void choose_successors(struct trace_tables *tables, const uint16_t *slots, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct owner_slot *slot = &tables->owners[slots[i]];
		uint32_t heir = living_heir(tables, slot);
		bool displaced = heir != slot->heir;

		if (slot->ended)
			tables->successor[slots[i]] = heir;
		for (size_t j = 0; displaced && !tables->successor[slots[i]] && j < count; j++)
			if (tables->owners[slots[j]].heir == heir && !tables->successor[slots[j]] &&
			    !tables->owners[slots[j]].ended)
				tables->successor[slots[i]] = slots[j];
		slot->heir = heir;
	}
}

static void move_records(struct trace_tables *tables)
{
	for (size_t section = 0; section < tables->present_sections; section++) {
		uint32_t *records = tables->records[section].pages;

		for (size_t page = 0; page < TRACE_SECTION_PAGES; page++) {
			uint32_t record = __atomic_load_n(&records[page], __ATOMIC_RELAXED);
			uint32_t successor = tables->successor[record & RECORD_OWNER_MASK];

			if (successor)
				replace_record(tables, &records[page], record,
					       (record & ~RECORD_OWNER_MASK) | successor);
		}
	}
}

static void evict_ended(struct trace_tables *tables)
{
	bool any_records = false;

	/* Settle which cgroups leave before choosing heirs: more are being removed meanwhile. */
	memset(tables->successor, 0, sizeof(tables->successor));
	for (uint32_t index = OWNER_FIRST_SLOT; index < OWNER_SLOTS; index++) {
		struct owner_slot *slot = &tables->owners[index];

		if (slot_kind(slot) == SLOT_CGROUP && slot->ended)
			tables->successor[index] = OWNER_SLOT_NOBODY;
	}
	for (uint32_t index = OWNER_FIRST_SLOT; index < OWNER_SLOTS; index++) {
		struct owner_slot *slot = &tables->owners[index];

		if (slot_kind(slot) == SLOT_CGROUP && slot->ended)
			slot->heir = living_heir(tables, slot);
		if (tables->successor[index])
			tables->successor[index] = slot->heir;
	}
	for_each_process(tables, choose_successors);

	for (uint32_t index = OWNER_FIRST_SLOT; index < OWNER_SLOTS; index++)
		any_records |= tables->successor[index] && has_records(&tables->owners[index]);
	if (any_records)
		move_records(tables);

	/* A slot to which a free is still being credited stays until the next round. */
	for (uint32_t index = OWNER_FIRST_SLOT; index < OWNER_SLOTS; index++) {
		struct owner_slot *slot = &tables->owners[index];

		if (tables->successor[index] && !has_records(slot))
			release_slot(slot, &tables->owners[tables->successor[index]]);
	}
}

void tables_reclaim(struct trace_tables *tables)
{
	size_t lingering = 0;

	for_each_process(tables, release_if_ended);
	for (uint32_t index = OWNER_FIRST_SLOT; index < OWNER_SLOTS; index++) {
		const struct owner_slot *slot = &tables->owners[index];

		if (slot_kind(slot) == SLOT_PROCESS)
			lingering += slot->ended || tables->owners[tables_heir(tables, slot)].ended;
		else
			lingering += slot_kind(slot) == SLOT_CGROUP && slot->ended;
	}
	if (lingering >= (size_t)LINGERING_OWNERS_MAX << tables->await_tick)
		evict_ended(tables);
}
