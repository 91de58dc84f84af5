// SPDX-License-Identifier: MIT
/* Learns a table entry by entry, and keeps a bitmap for each different part of it that is mapped.
 */
#include "account/walk/shared_tables.h"

#include "base/array.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "machine/arch.h"

/* With fewer, keeping a table costs more than it saves. */
#define SHARERS_MIN 4
#define ENTRIES_MIN 32

#define WORD_BITS 64
#define BITMAP_WORDS (TABLE_ENTRIES / WORD_BITS)

struct subset {
	uint64_t bits[BITMAP_WORDS];
	uint32_t users;
};

struct shared_table {
	UT_hash_handle hh;
	uint64_t address;
	/* Without ENTRY_USE_BITS. Each maps a page whose mark is MARK_SHARED, or is 0. */
	uint64_t entries[TABLE_ENTRIES];
	struct subset known; /* those that are not 0 */
	ARRAY(struct subset) subsets;
	ARRAY(uint32_t) accounts; /* the users of each subset in turn */
};

struct shared_run {
	UT_hash_handle hh;
	uint64_t pfn;
	uint64_t pages;
	ARRAY(uint32_t) accounts;
};

#define FOR_EACH_BIT(index, bits)                                                                  \
	for (size_t word = 0, index; word < BITMAP_WORDS; word++)                                  \
		for (uint64_t left = (bits)[word];                                                 \
		     left && ((index) = word * WORD_BITS + __builtin_ctzll(left), true);           \
		     left &= left - 1)

/* Makes room for one more item without adding it, so that a later push cannot fail. */
static bool reserve(struct shared_tables *shared, struct array *array, size_t item_bytes)
{
	const size_t before = array->capacity;

	if (array->count < before)
		return true;
	if (shared->bytes + before * item_bytes > shared->limit_bytes ||
	    !array_push(array, item_bytes))
		return false;
	array->count--;
	shared->bytes += (array->capacity - before) * item_bytes;
	return true;
}

static void *allocate(struct shared_tables *shared, size_t bytes)
{
	void *memory = shared->bytes + bytes <= shared->limit_bytes ? calloc(1, bytes) : NULL;

	shared->bytes += memory ? bytes : 0;
	return memory;
}

static bool page_of(const struct shared_tables *shared, uint64_t entry, uint64_t *pfn)
{
	return entry_decode(entry, 1, shared->geometry->entries, pfn) == ENTRY_KIND_PAGE &&
	       geometry_range(shared->geometry, *pfn);
}

/* Of an entry that a table has kept. */
static uint32_t *mark_of(const struct shared_tables *shared, uint64_t entry)
{
	uint64_t pfn = 0;

	entry_decode(entry, 1, shared->geometry->entries, &pfn);
	return marks_at(shared->marks, pfn);
}

static uint32_t sharers_at(const struct shared_tables *shared, uint64_t pfn)
{
	const uint32_t *mark = marks_at(shared->marks, pfn);

	mark_guard_enter(shared->guard, pfn);
	return mark_tag(*mark) == MARK_SHARED ? mark_value(*mark) : 0;
}

static uint32_t sharers_of(const struct shared_tables *shared, uint64_t entry)
{
	uint64_t pfn;

	return page_of(shared, entry, &pfn) ? sharers_at(shared, pfn) : 0;
}

/* Most tables are private, so this looks at few of their entries, and at one mark. */
static bool is_worth_keeping(const struct shared_tables *shared, const uint64_t *entries)
{
	size_t first = 0, count = 0;

	while (first < TABLE_ENTRIES && !entries[first])
		first += TABLE_ENTRIES / ENTRIES_MIN;
	if (first == TABLE_ENTRIES || sharers_of(shared, entries[first]) < SHARERS_MIN)
		return false;
	for (size_t i = 0; i < TABLE_ENTRIES; i++)
		count += entries[i] != 0;
	return count >= ENTRIES_MIN;
}

static struct shared_table *table_at(struct shared_tables *shared, uint64_t address,
				     const uint64_t *entries)
{
	struct shared_table *table;

	HASH_FIND(hh, shared->tables, &address, sizeof(address), table);
	if (table || !is_worth_keeping(shared, entries))
		return table;
	table = allocate(shared, sizeof(*table));
	if (!table)
		return NULL;
	table->address = address;
	HASH_ADD(hh, shared->tables, address, sizeof(address), table);
	if (!HASH_ADDED(table))
		memory_free(&table);
	return table;
}

static bool is_whole(const struct shared_table *table, const uint64_t *restrict entries)
{
	uint64_t difference = 0;

	for (size_t i = 0; i < TABLE_ENTRIES; i++)
		difference |= entries[i] ^ table->entries[i];
	return !(difference & ~ENTRY_USE_BITS);
}

/* Sets the bits of the entries that are the table's, and clears those. Returns whether any is left.
 */
static bool sift(const struct shared_tables *shared, struct shared_table *table,
		 uint64_t *restrict entries, uint64_t bits[BITMAP_WORDS])
{
	uint64_t others[BITMAP_WORDS], any = 0;

	for (size_t word = 0; word < BITMAP_WORDS; word++) {
		uint64_t present = 0, same = 0;

		for (size_t i = (word + 1) * WORD_BITS; i-- > word * WORD_BITS;) {
			present = 2 * present + (entries[i] != 0);
			same = 2 * same + ((entries[i] & ~ENTRY_USE_BITS) == table->entries[i]);
		}
		bits[word] = same & table->known.bits[word];
		others[word] = present & ~table->known.bits[word];
		any |= present & ~bits[word];
	}
	FOR_EACH_BIT(i, others)
	{
		const uint64_t entry = entries[i] & ~ENTRY_USE_BITS, bit = 1ULL << i % WORD_BITS;

		if (!sharers_of(shared, entry))
			continue;
		table->entries[i] = entry;
		table->known.bits[word] |= bit;
		bits[word] |= bit;
	}
	if (any)
		FOR_EACH_BIT(i, bits)
	entries[i] = 0;
	return any;
}

uint64_t shared_tables_take(struct shared_tables *shared, uint32_t account, uint64_t address,
			    uint64_t entries[TABLE_ENTRIES], bool *all)
{
	struct shared_table *table = table_at(shared, address, entries);
	struct subset subset = { 0 }, *last;
	uint64_t count = 0;

	*all = false;
	if (!table || !reserve(shared, &table->accounts.any, sizeof(account)) ||
	    !reserve(shared, &table->subsets.any, sizeof(subset)))
		return 0;
	*all = is_whole(table, entries);
	if (*all)
		subset = table->known;
	else
		*all = !sift(shared, table, entries, subset.bits);
	for (size_t word = 0; word < BITMAP_WORDS; word++)
		count += __builtin_popcountll(subset.bits[word]);
	if (!count)
		return 0;
	last = table->subsets.items + table->subsets.count;
	if (table->subsets.count && memcmp(last[-1].bits, subset.bits, sizeof(subset.bits)) == 0)
		last--;
	else
		table->subsets.items[table->subsets.count++] = subset;
	last->users++;
	table->accounts.items[table->accounts.count++] = account;
	return count;
}

static struct shared_run *run_at(struct shared_tables *shared, uint64_t pfn, uint64_t pages)
{
	struct shared_run *run;

	if (!sharers_at(shared, pfn))
		return NULL;
	HASH_FIND(hh, shared->runs, &pfn, sizeof(pfn), run);
	if (run)
		return run->pages == pages ? run : NULL;
	for (uint64_t i = 0; i < pages; i++)
		if (!sharers_at(shared, pfn + i))
			return NULL;
	run = allocate(shared, sizeof(*run));
	if (!run)
		return NULL;
	run->pfn = pfn;
	run->pages = pages;
	HASH_ADD(hh, shared->runs, pfn, sizeof(pfn), run);
	if (!HASH_ADDED(run))
		memory_free(&run);
	return run;
}

bool shared_tables_take_run(struct shared_tables *shared, uint32_t account, uint64_t pfn,
			    uint64_t pages)
{
	struct shared_run *run = run_at(shared, pfn, pages);

	if (!run || !reserve(shared, &run->accounts.any, sizeof(account)))
		return false;
	run->accounts.items[run->accounts.count++] = account;
	return true;
}

static void add_sharers(uint32_t *mark, uint64_t more)
{
	*mark = mark_make(MARK_SHARED, MIN(mark_value(*mark) + more, MARK_SHARERS_MAX));
}

void shared_tables_count(const struct shared_tables *shared)
{
	for (const struct shared_table *table = shared->tables; table; table = table->hh.next) {
		uint32_t users[TABLE_ENTRIES] = { 0 };

		ARRAY_FOR_EACH(subset, &table->subsets)
			FOR_EACH_BIT(i, subset->bits)
		users[i] += subset->users;
		FOR_EACH_BIT(i, table->known.bits)
		add_sharers(mark_of(shared, table->entries[i]), users[i]);
	}
	for (const struct shared_run *run = shared->runs; run; run = run->hh.next) {
		uint32_t *marks = marks_at(shared->marks, run->pfn);

		for (uint64_t i = 0; i < run->pages; i++)
			add_sharers(marks + i, run->accounts.count);
	}
}

/* The confirmed pages of a table by their parts, of which there is nearly always one sort. */
struct weights {
	uint64_t each[TABLE_ENTRIES];
	uint64_t bits[1 << PARTS_BITS][BITMAP_WORDS];
	uint32_t sorts; /* a bit for each row of `bits` that is not empty */
};

static struct account sum_subset(const struct weights *weights, const struct subset *subset)
{
	struct account sum = { 0 };
	uint64_t weight = 0;

	FOR_EACH_BIT(i, subset->bits)
	weight += weights->each[i];
	sum.shared_weight = weight;
	for (uint32_t sorts = weights->sorts; sorts; sorts &= sorts - 1) {
		const unsigned int parts = __builtin_ctz(sorts);
		uint64_t pages = 0;

		for (size_t word = 0; word < BITMAP_WORDS; word++)
			pages += __builtin_popcountll(subset->bits[word] &
						      weights->bits[parts][word]);
		parts_count(sum.pages, parts, pages);
		sum.shared_pages += pages;
	}
	return sum;
}

static void credit_table(const struct shared_tables *shared, const struct shared_table *table,
			 struct account *accounts)
{
	const uint32_t *user = table->accounts.items;
	struct weights weights = { 0 };

	FOR_EACH_BIT(i, table->known.bits)
	{
		const uint32_t mark = *mark_of(shared, table->entries[i]);

		if (mark_tag(mark) != MARK_CONFIRMED)
			continue;
		weights.each[i] = share_weight(mark);
		weights.bits[mark_parts(mark)][word] |= 1ULL << i % WORD_BITS;
		weights.sorts |= 1U << mark_parts(mark);
	}
	ARRAY_FOR_EACH(subset, &table->subsets) {
		const struct account sum = sum_subset(&weights, subset);

		for (uint32_t i = 0; i < subset->users; i++)
			account_add(&accounts[*user++], &sum);
	}
}

void shared_tables_credit(const struct shared_tables *shared, struct account *accounts)
{
	for (const struct shared_table *table = shared->tables; table; table = table->hh.next)
		credit_table(shared, table, accounts);
	for (const struct shared_run *run = shared->runs; run; run = run->hh.next) {
		struct account sum = { 0 };

		account_add_shares(&sum, marks_at(shared->marks, run->pfn), run->pages);
		ARRAY_FOR_EACH(user, &run->accounts)
			account_add(&accounts[*user], &sum);
	}
}

void shared_tables_free(struct shared_tables *shared)
{
	for (struct shared_table *table = shared->tables; table; table = table->hh.next) {
		ARRAY_FREE(&table->subsets);
		ARRAY_FREE(&table->accounts);
	}
	for (struct shared_run *run = shared->runs; run; run = run->hh.next)
		ARRAY_FREE(&run->accounts);
	HASH_FREE_ALL(shared->tables);
	HASH_FREE_ALL(shared->runs);
}
