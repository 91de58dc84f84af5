/* SPDX-License-Identifier: MIT */
/*
 * A small made-up machine behind struct kmem. It fails the test when asked for memory that is not
 * online RAM or is poisoned, or for a whole page whose struct page rules out a page table. It is
 * x86-64, or arm64 in the second build that tests/rules.mk makes of some tests.
 */
#pragma once

#include "testing.h"

#include "account/census.h"
#include "base/log.h"

#define MADEUP_PAGES 8192
#define MADEUP_SLAB_ORDER 4 /* the slab that holds every kernel object */
#define MADEUP_STRUCT_PAGE_BYTES 64
#define MADEUP_THREADS 8
#define HUGE_ORDER 9
#define HUGE_PAGES 512
#define USER_BASE 0x7f0000000000ULL

enum dialect {
	LINUX_6_1 = 1,
	LINUX_6_12 = 2,
	LINUX_7 = 4
};

/* A cmocka test for each dialect, which dialect_of() reads from its state. */
#define IN_DIALECT(test, dialect)                                                                  \
	{                                                                                          \
#test " " #dialect, test, NULL, NULL, (void *)(dialect)                            \
	}
#define IN_EACH_DIALECT(test)                                                                      \
	IN_DIALECT(test, LINUX_6_1), IN_DIALECT(test, LINUX_6_12), IN_DIALECT(test, LINUX_7)

static inline enum dialect dialect_of(void **state)
{
	return (enum dialect)(uintptr_t)*state;
}

enum use {
	USE_BUDDY,
	USE_PERCPU,
	USE_ISOLATED,
	USE_PLAIN, /* a kernel allocation that is not compound */
	USE_RESERVED,
	USE_POISONED,
	USE_TABLE,
	USE_BALLOON,
	/* From here on, a block of several pages is compound. */
	USE_COMPOUND,
	USE_CHARGED,
	USE_SLAB,
	USE_ZSMALLOC,
	USE_PAGE_POOL,
	USE_HUGETLB,
	USE_SWAP_CACHE,
	USE_TRUNCATED,
	USE_ANON,
	USE_FILE,
	USE_SHMEM,
	USE_COUNT,
};

struct madeup {
	enum dialect dialect;
	struct kmem kmem;
	struct kmem twins[MADEUP_THREADS - 1];
	struct geometry geometry;
	struct counters counters;
	struct census_options options;
	struct task self;
	struct kernel_roots roots;
	struct tasks tasks;
	struct snapshot *snapshot; /* of the last census */

	uint8_t *struct_pages;
	uint8_t **frames; /* by PFN; NULL until touched */
	uint64_t next_pfn;
	uint64_t objects;
	uint64_t next_object;
	uint64_t cache; /* the kmem_cache of every slab */
	uint64_t file;	/* the address_space that new cached pages belong to */
	int64_t tables;
	uint64_t kernel_mm; /* its tables map the kernel */
	unsigned int buddy_order_max;

	struct pfn_range unreadable; /* reads of these struct pages fail */
	struct pfn_range forbidden;  /* reads of these PFNs fail the test */
	bool lazy;		     /* has the types of a kernel that initialises memory lazily */
	const char *misstated; /* this field or constant is off by `error`; absent if that is 0 */
	int error;
	/* Runs before each read, as the rest of the machine would. */
	void (*meddle)(struct madeup *machine, const struct kmem_read *read);
	uint64_t victim; /* for `meddle` */
};

/* All RAM is free but for one slab and one root table. `ram` ends with an empty range. */
struct madeup *madeup_new_with(enum dialect dialect, unsigned int levels,
			       const struct ram_range *ram);
/* Four levels, and MADEUP_PAGES on one node. */
struct madeup *madeup_new(enum dialect dialect);
void madeup_free(struct madeup **machine);

int madeup_try_census(struct madeup *machine);
/* Also asserts that no line is negative, and that every sheet adds up. */
const struct snapshot *madeup_census(struct madeup *machine);
/* Takes a census. `pages` leaves out free.buddy, the machine's own slab and its tables. */
void assert_sheet(struct madeup *machine, const int64_t pages[LINE_COUNT]);
#define ASSERT_SHEET(machine, ...) assert_sheet(machine, (const int64_t[LINE_COUNT]){ __VA_ARGS__ })

/* The true offset of a field, or value of a constant. */
int64_t madeup_value(const struct madeup *machine, const char *path);
bool madeup_field(void *machine, const char *path, struct kmem_field *out);
bool madeup_constant(void *machine, const char *path, int64_t *out);

/* Where an address in the direct map or the struct page array is kept. */
void *madeup_at(struct madeup *machine, uint64_t address);
uint64_t madeup_object(struct madeup *machine, size_t bytes);
void madeup_set(struct madeup *machine, uint64_t object, const char *path, uint64_t value);
uint64_t madeup_get(struct madeup *machine, uint64_t object, const char *path);
/* Makes `file` a new address_space, whose inode has that mode. */
void madeup_new_file(struct madeup *machine, unsigned int mode);

/* Writes the struct pages of a block; madeup_block() takes the next free one. */
void madeup_describe(struct madeup *machine, uint64_t pfn, enum use use, unsigned int order);
uint64_t madeup_block(struct madeup *machine, enum use use, unsigned int order);
bool madeup_has_flag(struct madeup *machine, uint64_t pfn, const char *flag);
bool madeup_may_be_table(struct madeup *machine, uint64_t pfn);

uint64_t madeup_space(struct madeup *machine);
void madeup_thread(struct madeup *machine, uint32_t pid, uint64_t mm);
/* A new address space with one thread. */
uint64_t madeup_process(struct madeup *machine, uint32_t pid);
/* The entry of that level for `address`, after making the tables above it. */
uint64_t *madeup_entry(struct madeup *machine, uint64_t mm, uint64_t address, unsigned int level);
/* Counts one more mapping of a page, or at level 2 of a huge page, and writes no entry. */
void madeup_count_mapping(struct madeup *machine, uint64_t pfn, unsigned int level);
uint64_t *madeup_map(struct madeup *machine, uint64_t mm, uint64_t address, uint64_t pfn,
		     unsigned int level);

/* The row of a process in the last census. */
const struct process *madeup_row(const struct madeup *machine, int64_t pid);

static inline int64_t bytes_of(int64_t pages)
{
	return pages * (int64_t)PAGE_BYTES;
}
