// SPDX-License-Identifier: MIT
/* The page-table walk, in batches of tables. */
#include "account/decode/table_walk.h"

#include <string.h>

#include "account/decode/root_table.h"
#include "base/cleanup.h"
#include "machine/arch.h"

#define BATCH_TABLES 28 /* with their struct pages they fill one window */
#define TABLE_BYTES (TABLE_ENTRIES * sizeof(uint64_t))
#define RUN_PAGES_MIN 16
#define EMPTY_STRIDE 8
#define STRIPE_SHIFT 26

_Static_assert(BATCH_TABLES <= KMEM_READ_MAX_BYTES / TABLE_BYTES, "a batch fits the landing");

struct child {
	uint64_t address;
	uint64_t pfn;
	uint8_t struct_pages[2 * STRUCT_PAGE_BYTES_MAX];
	uint64_t *entries;
};

struct table_walker {
	struct reader *reader;
	const struct page_layout *layout;
	const struct table_visitor *visitor;
	struct ram_range largest_range;
	const struct ram_range *recent_range;
	struct entry_format format;
	uint64_t required_bits;
	bool kernel;
	bool all_typed; /* the root has a page type, which the kernel gave it last of all levels */
	bool stopped;
	struct child children[TABLE_LEVELS_MAX][BATCH_TABLES]; /* by their level, less 1 */
	size_t waiting[TABLE_LEVELS_MAX]; /* how many of them; one batch serves several parents */
	uint64_t tables[TABLE_LEVELS_MAX][BATCH_TABLES][TABLE_ENTRIES];
};

struct table_walker *table_walker_new(struct reader *reader, const struct page_layout *layout)
{
	struct table_walker *walker = calloc(1, sizeof(*walker));

	if (!walker)
		return NULL;
	walker->reader = reader;
	walker->layout = layout;
	for (size_t level = 0; level < TABLE_LEVELS_MAX; level++)
		for (size_t i = 0; i < BATCH_TABLES; i++)
			walker->children[level][i].entries = walker->tables[level][i];
	/* Most tables are of the last level, and those are done with before the next are copied. */
	for (size_t i = 0; reader->kmem->landing && i < BATCH_TABLES; i++)
		walker->children[0][i].entries =
			(uint64_t *)reader->kmem->landing + i * TABLE_ENTRIES;
	ARRAY_FOR_EACH(range, &reader->geometry->ram)
		if (range->end - range->start >
		    walker->largest_range.end - walker->largest_range.start)
			walker->largest_range = *range;
	return walker;
}

void table_walker_free(struct table_walker **walker)
{
	memory_free(walker);
}

int64_t table_walker_memory_bytes(void)
{
	return sizeof(struct table_walker);
}

static struct kmem_read struct_page_read(const struct table_walker *walker, struct child *child)
{
	return (struct kmem_read){
		.address = geometry_struct_page(walker->reader->geometry, child->pfn),
		.to = child->struct_pages,
		.bytes = walker->layout->struct_page_bytes,
	};
}

static struct kmem_read entries_read(const struct table_walker *walker, const struct child *table)
{
	return (struct kmem_read){
		.address = geometry_direct(walker->reader->geometry, table->pfn),
		.to = table->entries,
		.bytes = TABLE_BYTES,
	};
}

static enum page_kind kind_of(const struct table_walker *walker, const struct kmem_read *read)
{
	struct page_info page;

	page_decode(walker->layout, read->to, read->address, &page);
	return page.kind;
}

static bool is_table(const struct table_walker *walker, const struct kmem_read *read,
		     unsigned int level)
{
	enum page_kind kind = kind_of(walker, read);

	if (read->failed)
		return false;
	/* Older kernels type only the two lowest levels, and few of their own tables. */
	if (walker->kernel)
		return kind == PAGE_TABLE || kind == PAGE_KERNEL || kind == PAGE_RESERVED;
	return kind == PAGE_TABLE || (kind == PAGE_KERNEL && level > 2 && !walker->all_typed);
}

static inline const struct ram_range *range_of(struct table_walker *walker, uint64_t pfn)
{
	const struct ram_range *recent = walker->recent_range;

	if (!recent || pfn < recent->start || pfn >= recent->end)
		walker->recent_range = geometry_range(walker->reader->geometry, pfn);
	return walker->recent_range;
}

static bool lies_in_one_range(struct table_walker *walker, uint64_t pfn, uint64_t count)
{
	const struct ram_range *range = range_of(walker, pfn);

	return range && count <= range->end - pfn;
}

static void report_pages(struct table_walker *walker, uint64_t address, uint64_t pfn,
			 uint64_t count)
{
	const struct table_visitor *visitor = walker->visitor;

	while (count) {
		const struct ram_range *range = range_of(walker, pfn);
		uint64_t part;

		if (!range)
			return;
		part = MIN(count, range->end - pfn);
		visitor->pages(visitor->context, address, pfn, part);
		address += part * PAGE_BYTES;
		pfn += part;
		count -= part;
	}
}

static inline bool are_empty(const uint64_t entries[EMPTY_STRIDE])
{
	uint64_t bits = 0;

	for (int i = 0; i < EMPTY_STRIDE; i++)
		bits |= entries[i];
	return !bits;
}

/* Most tables are nearly empty. Returns the first entry from `i` on that is not, or `end`. */
static inline uint64_t next_entry(const uint64_t *entries, uint64_t i, uint64_t end)
{
	while (i + EMPTY_STRIDE <= end && !entries[i] && are_empty(entries + i))
		i += EMPTY_STRIDE;
	while (i < end && !entries[i])
		i++;
	return i;
}

static inline enum entry_kind decode(const struct table_walker *walker, uint64_t entry,
				     unsigned int level, uint64_t *pfn)
{
	enum entry_kind kind = entry_decode(entry, level, walker->format, pfn);

	return kind == ENTRY_KIND_PAGE && (~entry & walker->required_bits) ? ENTRY_KIND_NONE : kind;
}

static void report_pfns(struct table_walker *walker, uint64_t address, const uint64_t *pfns,
			uint64_t count)
{
	if (walker->visitor->scattered) {
		walker->visitor->scattered(walker->visitor->context, address, pfns, count);
		return;
	}
	for (uint64_t i = 0, run; i < count; i += run) {
		for (run = 1; i + run < count && pfns[i + run] == pfns[i] + run;)
			run++;
		report_pages(walker, address + i * PAGE_BYTES, pfns[i], run);
	}
}

/* Decodes entries up to the first that maps no page of RAM, and returns how many came before. */
static uint64_t decode_pfns(struct table_walker *walker, const uint64_t *entries, uint64_t most,
			    uint64_t *pfns)
{
	const struct ram_range largest = walker->largest_range;
	uint64_t count = 0, pfn;

	while (count < most && decode(walker, entries[count], 1, &pfn) == ENTRY_KIND_PAGE &&
	       (pfn - largest.start < largest.end - largest.start || range_of(walker, pfn)))
		pfns[count++] = pfn;
	return count;
}

/* How many entries map adjacent PFNs in the same way, if they are at least RUN_PAGES_MIN. */
static uint64_t decode_run(const struct table_walker *walker, const uint64_t *entries,
			   uint64_t most, uint64_t *first)
{
	const uint64_t compared = ~ENTRY_ACCESSED | walker->required_bits;
	uint64_t count = 0, last;

	for (; count + RUN_PAGES_MIN <= most; count += RUN_PAGES_MIN) {
		uint64_t difference = 0, expected = entries[0] + count * PAGE_BYTES;

		for (int i = 0; i < RUN_PAGES_MIN; i++, expected += PAGE_BYTES)
			difference |= entries[count + i] ^ expected;
		if (difference & compared)
			break;
	}
	while (count && count < most &&
	       !((entries[count] ^ (entries[0] + count * PAGE_BYTES)) & compared))
		count++;
	/* The increments must lie in the PFN bits: it can be inverted, or overflow. */
	return count && decode(walker, entries[0], 1, first) == ENTRY_KIND_PAGE &&
			       decode(walker, entries[count - 1], 1, &last) == ENTRY_KIND_PAGE &&
			       last == *first + count - 1 ?
		       count :
		       0;
}

static void walk_last_level(struct table_walker *walker, const struct child *table)
{
	const struct table_visitor *visitor = walker->visitor;
	const uint64_t *entries = table->entries;
	uint64_t pfns[TABLE_ENTRIES];

	if (visitor->last_level &&
	    visitor->last_level(visitor->context, table->address, table->entries))
		return;
	for (uint64_t i = 0; (i = next_entry(entries, i, TABLE_ENTRIES)) < TABLE_ENTRIES;) {
		const uint64_t address = table->address + i * PAGE_BYTES;
		uint64_t count = decode_run(walker, entries + i, TABLE_ENTRIES - i, pfns);

		if (count && lies_in_one_range(walker, pfns[0], count)) {
			report_pages(walker, address, pfns[0], count);
			i += count;
			continue;
		}
		count = decode_pfns(walker, entries + i, TABLE_ENTRIES - i, pfns);
		if (count)
			report_pfns(walker, address, pfns, count);
		else if (visitor->swapped && decode(walker, entries[i], 1, pfns) == ENTRY_KIND_SWAP)
			visitor->swapped(visitor->context, address);
		i += MAX(count, 1);
	}
}

static void walk_entries(struct table_walker *walker, const struct child *table, unsigned int level,
			 uint64_t first, uint64_t end);

static bool is_in_part(const struct table_visitor *visitor, uint64_t address)
{
	return visitor->parts <= 1 || (address >> STRIPE_SHIFT) % visitor->parts == visitor->part;
}

static void drop_dirty(uint64_t entries[TABLE_ENTRIES])
{
	for (size_t i = 0; i < TABLE_ENTRIES; i++)
		if (entry_is_dirty(entries[i]))
			entries[i] = 0;
}

/* Checks, copies, checks again and walks the waiting tables of that level. */
static void walk_children(struct table_walker *walker, unsigned int level)
{
	const size_t count = walker->waiting[level - 1];
	const struct kmem *kmem = walker->reader->kmem;
	const struct table_visitor *visitor = walker->visitor;
	struct child *children = walker->children[level - 1], *chosen[BATCH_TABLES];
	struct kmem_read before[BATCH_TABLES], copies[2 * BATCH_TABLES];
	size_t wanted = 0;

	walker->waiting[level - 1] = 0;
	if (!count || walker->stopped)
		return;
	for (size_t i = 0; i < count; i++)
		before[i] = struct_page_read(walker, &children[i]);
	kmem->read(kmem->context, before, count);

	for (size_t i = 0; i < count && !walker->stopped; i++) {
		struct child *child = &children[i];
		enum table_choice choice = TABLE_SKIP;

		if (is_table(walker, &before[i], level))
			choice =
				visitor->table(visitor->context, child->address, level, child->pfn);
		walker->stopped = choice == TABLE_STOP;
		if (choice != TABLE_ENTER)
			continue;
		copies[2 * wanted] = entries_read(walker, child);
		copies[2 * wanted + 1] = struct_page_read(walker, child);
		chosen[wanted++] = child;
	}
	kmem->read(kmem->context, copies, 2 * wanted);
	for (size_t i = 0; visitor->only_accessed && level == 1 && i < wanted; i++)
		entries_spread_accessed(chosen[i]->entries);
	for (size_t i = 0; visitor->only_clean && level == 1 && i < wanted; i++)
		drop_dirty(chosen[i]->entries);

	for (size_t i = 0; i < wanted && !walker->stopped; i++)
		if (!copies[2 * i].failed && is_table(walker, &copies[2 * i + 1], level))
			walk_entries(walker, chosen[i], level, 0, TABLE_ENTRIES);
	if (level > 1)
		walk_children(walker, level - 1);
}

static void walk_entries(struct table_walker *walker, const struct child *table, unsigned int level,
			 uint64_t first, uint64_t end)
{
	const struct geometry *geometry = walker->reader->geometry;
	size_t *waiting;

	if (level <= 1) {
		walk_last_level(walker, table);
		return;
	}
	waiting = &walker->waiting[level - 2];
	for (uint64_t i = first; (i = next_entry(table->entries, i, end)) < end && !walker->stopped;
	     i++) {
		uint64_t address = table->address + (i << level_shift(level)), pfn;
		enum entry_kind kind;

		kind = decode(walker, table->entries[i], level, &pfn);
		if ((level == 2 || kind == ENTRY_KIND_PAGE) &&
		    !is_in_part(walker->visitor, address))
			continue;
		if (kind == ENTRY_KIND_TABLE && geometry_range(geometry, pfn)) {
			walker->children[level - 2][*waiting].address = address;
			walker->children[level - 2][(*waiting)++].pfn = pfn;
		}
		if (*waiting == BATCH_TABLES || (*waiting && kind == ENTRY_KIND_PAGE))
			walk_children(walker, level - 1);
		if (kind == ENTRY_KIND_PAGE &&
		    !(walker->visitor->only_clean && entry_is_dirty(table->entries[i])))
			report_pages(walker, address, pfn,
				     1ULL << (level_shift(level) - PAGE_SHIFT));
	}
}

static void walk_root(struct table_walker *walker, const struct child *root, uint64_t first,
		      uint64_t end)
{
	const unsigned int levels = walker->reader->geometry->table_levels;

	walk_entries(walker, root, levels, first, end);
	if (levels > 1)
		walk_children(walker, levels - 1);
}

static struct child *start(struct table_walker *walker, const struct table_visitor *visitor,
			   bool kernel)
{
	walker->visitor = visitor;
	walker->format = walker->reader->geometry->entries;
	walker->required_bits = visitor->only_accessed ? ENTRY_ACCESSED : 0;
	walker->kernel = kernel;
	walker->stopped = false;
	memset(walker->waiting, 0, sizeof(walker->waiting));
	return walker->children[walker->reader->geometry->table_levels - 1];
}

static bool is_root_of(struct table_walker *walker, const struct child *root,
		       const struct kmem_read *struct_page, uint64_t mm)
{
	struct reader *reader = walker->reader;

	walker->all_typed = kind_of(walker, struct_page) == PAGE_TABLE;
	return root_table_belongs(reader, root->pfn, root->struct_pages, mm) &&
	       is_table(walker, struct_page, reader->geometry->table_levels);
}

static bool copy_root(struct table_walker *walker, struct child *root, uint64_t mm)
{
	const struct kmem *kmem = walker->reader->kmem;
	struct kmem_read before = struct_page_read(walker, root);
	struct kmem_read copies[] = { entries_read(walker, root), before };

	kmem->read(kmem->context, &before, 1);
	if (!is_root_of(walker, root, &before, mm))
		return false;
	kmem->read(kmem->context, copies, ARRAY_SIZE(copies));
	return !copies[0].failed && is_root_of(walker, root, &copies[1], mm);
}

bool table_walk_user(struct table_walker *walker, uint64_t mm, const struct table_visitor *visitor)
{
	struct reader *reader = walker->reader;
	unsigned int levels = reader->geometry->table_levels;
	struct child *root = start(walker, visitor, false);

	root->address = 0;
	if (!reader_pfn(reader, read_field(reader, mm, "mm_struct.pgd"), &root->pfn) ||
	    !copy_root(walker, root, mm))
		return false;
	if (visitor->table(visitor->context, 0, levels, root->pfn) == TABLE_ENTER)
		walk_root(walker, root, 0, USER_ROOT_END);
	return true;
}

bool table_walk_kernel(struct table_walker *walker, const struct table_visitor *visitor)
{
	const struct geometry *geometry = walker->reader->geometry;
	struct child *root = start(walker, visitor, true);

	/* The root's last entry maps the top of the address space. */
	root->address = ~0ULL << level_shift(geometry->table_levels + 1);
	root->pfn = geometry->root_table_pfn;
	if (!kmem_copy(walker->reader->kmem, geometry_direct(geometry, root->pfn), root->entries,
		       TABLE_BYTES))
		return false;
	walk_root(walker, root, KERNEL_ROOT_FIRST, TABLE_ENTRIES);
	return true;
}
