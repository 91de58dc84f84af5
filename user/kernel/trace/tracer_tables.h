/* SPDX-License-Identifier: MIT */
/*
 * The owner table and the page records, as mapped from the kernel, whose programs write them all
 * the while. Nothing here calls the kernel, so tests hand in plain memory.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bpf/abi.h"

/* Ended owners are moved out of the page records, which costs a scan, once this many linger. */
#define LINGERING_OWNERS_MAX 4096

struct trace_tables {
	struct owner_slot *owners;
	struct section_records *records; /* NULL if neither pages nor slab are traced */
	size_t present_sections;
	__u64 *sections; /* by section number: 1 + its index in `records`, or 0 */
	size_t section_limit;
	struct site_slot *sites; /* NULL unless stacks are kept */
	struct trace_shared *shared;

	/* A tick has yet to read the removed cgroups, so twice as many owners may linger. */
	bool await_tick;

	/* Working space of tables_reclaim(). */
	uint16_t order[OWNER_SLOTS];
	uint16_t successor[OWNER_SLOTS];
};

/* Marks the slots that are set aside. Call before any program runs. */
void tables_prepare(struct trace_tables *tables);

/* A slot's other fields may be read only after this has shown it to be in use. */
static inline enum slot_kind slot_kind(const struct owner_slot *slot)
{
	/* The key shares its cache line with the counters, and most slots are empty. */
	return slot->key ? __atomic_load_n(&slot->kind, __ATOMIC_ACQUIRE) : SLOT_UNUSED;
}

/* The slot of the cgroup that a process's or a removed cgroup's figures go to. */
uint32_t tables_heir(const struct trace_tables *tables, const struct owner_slot *slot);

/* These three are as described in struct page_owners. */
void tables_begin_sweep(struct trace_tables *tables);
uint32_t *tables_section(const struct trace_tables *tables, uint64_t section);
bool tables_drop_record(struct trace_tables *tables, uint64_t pfn, uint32_t record);

/* The slot of the stack that allocated a page, or 0. */
uint32_t tables_page_site(const struct trace_tables *tables, uint64_t pfn);

/*
 * Releases the slots of ended processes and removed cgroups, and passes their figures on to the
 * cgroup or its parent. No other thread may read the owners meanwhile.
 */
void tables_reclaim(struct trace_tables *tables);
