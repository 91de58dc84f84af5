// SPDX-License-Identifier: MIT
/* The allocators' arithmetic and columns. The names are public: never rename or remove one. */
#include "model/allocator.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

const char *const allocator_kinds[ALLOCATOR_KIND_COUNT] = {
	[ALLOCATOR_ZONE] = "zone",	 [ALLOCATOR_SLAB] = "slab",
	[ALLOCATOR_VMALLOC] = "vmalloc", [ALLOCATOR_PERCPU] = "percpu",
	[ALLOCATOR_HUGETLB] = "hugetlb", [ALLOCATOR_ZSMALLOC] = "zsmalloc",
};

/* clang-format off */
#define FILL_COLUMN(row, member, type, help) COLUMN(row, fill.member, #member, type, help)
#define FILL_COLUMNS(row) \
	FILL_COLUMN(row, reserved, BYTES, "set aside, whether or not RAM is behind it"), \
	FILL_COLUMN(row, committed, BYTES, "the RAM that it has"), \
	FILL_COLUMN(row, used, BYTES, "handed out"), \
	FILL_COLUMN(row, unused, BYTES, "ready to be handed out"), \
	FILL_COLUMN(row, overhead, BYTES, "can never be handed out"), \
	FILL_COLUMN(row, committed_percent, REAL, "committed, of reserved"), \
	FILL_COLUMN(row, used_percent, REAL, "used, of committed"), \
	FILL_COLUMN(row, unused_percent, REAL, "unused, of committed"), \
	FILL_COLUMN(row, overhead_percent, REAL, "overhead, of committed"), \
	FILL_COLUMN(row, blocks, TALLY, "pages, objects or areas handed out")
/* clang-format on */

static const struct column allocator_columns[] = {
	COLUMN(struct allocator, kind, "kind", TEXT,
	       "zone, slab, vmalloc, percpu, hugetlb or zsmalloc"),
	COLUMN(struct allocator, name, "name", TEXT, "the zone, cache, caller or pool"),
	FILL_COLUMNS(struct allocator),
	COLUMN(struct allocator, block_size, "block_size", BYTES, "size of each block"),
	COLUMN(struct allocator, aliases, "aliases", TEXT, "the other names of a merged slab cache",
	       .edition = 1),
};

const struct row_type allocator_rows = {
	.name = "allocators",
	ROW_LAYOUT(struct allocator, allocator_columns),
	.order = { "committed", "reserved", "name" },
};

static const struct column total_columns[] = {
	COLUMN(struct allocator_total, kind, "kind", TEXT, "the kind whose rows are added up"),
	FILL_COLUMNS(struct allocator_total),
	COLUMN(struct allocator_total, counter, "counter", TEXT, "its name in meminfo or vmstat"),
	COLUMN(struct allocator_total, sum, "sum", BYTES, "what the rows have of it"),
	COLUMN(struct allocator_total, kernel, "kernel", BYTES, "the counter"),
	COLUMN(struct allocator_total, difference, "difference", BYTES, "sum less kernel"),
};

const struct row_type allocator_total_rows = {
	.name = "totals",
	ROW_LAYOUT(struct allocator_total, total_columns),
};

static const struct column free_block_columns[] = {
	COLUMN(struct free_blocks, zone, "zone", TEXT, "the name of its row"),
	COLUMN(struct free_blocks, order, "order", ID, "each block has 2^order pages"),
	COLUMN(struct free_blocks, blocks, "blocks", TALLY, "how many are free"),
	COLUMN(struct free_blocks, bytes, "bytes", BYTES, "their size together"),
};

const struct row_type free_block_rows = {
	.name = "free_blocks",
	ROW_LAYOUT(struct free_blocks, free_block_columns),
};

const char *slab_common_name(struct names *names, const char *name)
{
	int size_at = 0;

	/* As in "kmalloc-rnd-07-64", or with partitions by type "kmalloc-part-07-64". */
	(void)sscanf(name, "kmalloc-%*[a-z]-%*[0-9]-%n", &size_at);
	return size_at ? names_format(names, "kmalloc-%s", name + size_at) : names_add(names, name);
}

static double percent(int64_t part, int64_t whole)
{
	if (part == UNKNOWN || whole <= 0)
		return UNKNOWN_PERCENT;
	return round(1000.0 * (double)part / (double)whole) / 10;
}

static struct fill with_percentages(struct fill fill)
{
	fill.committed_percent = percent(fill.committed, fill.reserved);
	fill.used_percent = percent(fill.used, fill.committed);
	fill.unused_percent = percent(fill.unused, fill.committed);
	fill.overhead_percent = percent(fill.overhead, fill.committed);
	return fill;
}

struct fill fill_opaque(int64_t bytes)
{
	return with_percentages((struct fill){ .reserved = bytes,
					       .committed = bytes,
					       .used = UNKNOWN,
					       .unused = UNKNOWN,
					       .overhead = UNKNOWN,
					       .blocks = UNKNOWN });
}

int allocators_add(struct allocators *allocators, enum allocator_kind kind, const char *name,
		   struct fill fill, int64_t block_size)
{
	struct allocator *row = ARRAY_PUSH(&allocators->rows);

	if (!row)
		return -ENOMEM;
	*row = (struct allocator){ allocator_kinds[kind], name, with_percentages(fill), block_size,
				   NULL };
	return 0;
}

bool allocator_is(const struct allocator *row, enum allocator_kind kind)
{
	return strcmp(row->kind, allocator_kinds[kind]) == 0;
}

struct fill allocators_sum(const struct allocators *allocators, enum allocator_kind kind)
{
	struct fill sum = { 0 };

	ARRAY_FOR_EACH(row, &allocators->rows) {
		if (!allocator_is(row, kind))
			continue;
		sum.reserved = value_add(sum.reserved, row->fill.reserved);
		sum.committed = value_add(sum.committed, row->fill.committed);
		sum.used = value_add(sum.used, row->fill.used);
		sum.unused = value_add(sum.unused, row->fill.unused);
		sum.overhead = value_add(sum.overhead, row->fill.overhead);
		sum.blocks = value_add(sum.blocks, row->fill.blocks);
	}
	return with_percentages(sum);
}

void allocators_free(struct allocators *allocators)
{
	ARRAY_FREE(&allocators->rows);
	ARRAY_FREE(&allocators->totals);
	ARRAY_FREE(&allocators->free_blocks);
}
