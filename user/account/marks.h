/* SPDX-License-Identifier: MIT */
/* One word of census state for each page, kept by present section. */
#pragma once

#include "machine/geometry.h"

enum mark_tag {
	MARK_NONE,
	MARK_UNIQUE,	/* mapped once; the value is the account */
	MARK_SHARED,	/* the value is the number of mappings */
	MARK_CONFIRMED, /* the same, with its parts on top: the sweep found it still mapped */
	MARK_HEAD,	/* first page of a block; the value is its ledger entry */
	MARK_TAIL,	/* the rest of that block */
};

#define MARK_VALUE_BITS 29
#define MARK_VALUE_MAX ((1U << MARK_VALUE_BITS) - 1)
#define MARK_SHARERS_BITS 24
#define MARK_SHARERS_MAX ((1U << MARK_SHARERS_BITS) - 1)

/* All zero when memory is too short for marks. */
struct marks {
	uint32_t *words;
	uint64_t bytes;
	__u64 *slots; /* by section: its place in `words`, counted from 1 */
};

int64_t marks_memory_need(const struct geometry *geometry);
/*
 * Empties marks that are zeroed or were used before, keeping their memory if it still fits. In
 * `huge` pages they are quicker, and in small ones free RAM costs nothing.
 */
int marks_init(struct marks *marks, const struct geometry *geometry, bool huge);
void marks_destroy(struct marks *marks);
/* Makes all of them resident, and empty. */
void marks_touch(struct marks *marks);
/* Only the parts that were touched take memory. */
int64_t marks_resident_bytes(const struct marks *marks);

/* `pfn` must be RAM. The words of one range of RAM follow one another. NULL without marks. */
static inline uint32_t *marks_at(const struct marks *marks, uint64_t pfn)
{
	if (!marks->words)
		return NULL;
	return marks->words + (marks->slots[pfn >> SECTION_SHIFT] - 1) * SECTION_PAGES +
	       pfn % SECTION_PAGES;
}

/* So many marks are compared in a few instructions. */
#define MARKS_AT_ONCE 16

static inline bool marks_all_equal(const uint32_t marks[MARKS_AT_ONCE], uint32_t mark)
{
	uint32_t difference = 0;

	for (int i = 0; i < MARKS_AT_ONCE; i++)
		difference |= marks[i] ^ mark;
	return !difference;
}

static inline uint32_t mark_make(enum mark_tag tag, uint32_t value)
{
	return (uint32_t)tag << MARK_VALUE_BITS | value;
}

static inline enum mark_tag mark_tag(uint32_t mark)
{
	return mark >> MARK_VALUE_BITS;
}

static inline uint32_t mark_value(uint32_t mark)
{
	return mark & MARK_VALUE_MAX;
}

static inline uint32_t mark_confirmed(uint32_t sharers, unsigned int parts)
{
	return mark_make(MARK_CONFIRMED, parts << MARK_SHARERS_BITS | sharers);
}

static inline uint32_t mark_sharers(uint32_t mark)
{
	return mark & MARK_SHARERS_MAX;
}

static inline unsigned int mark_parts(uint32_t mark)
{
	return mark_value(mark) >> MARK_SHARERS_BITS;
}
