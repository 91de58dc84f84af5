// SPDX-License-Identifier: MIT
/* Holds each page record against the page's struct page. */
#include "account/leaks/leak_check.h"

#include "base/cleanup.h"

/* The block that the last page was part of. */
struct open_block {
	uint64_t end;
	enum page_kind kind;
	union leak_record record;
};

bool leak_check_page(struct leak_check *check, uint64_t pfn, struct page_info *out)
{
	const struct geometry *geometry = check->reader.geometry;
	const uint64_t first = pfn - pfn % STRUCT_PAGE_BATCH,
		       bytes = check->layout.struct_page_bytes;

	if (check->batch_end != first + STRUCT_PAGE_BATCH) {
		check->batch_end = 0;
		if (!kmem_copy(check->reader.kmem, geometry_struct_page(geometry, first),
			       check->struct_pages, STRUCT_PAGE_BATCH * bytes))
			return false;
		check->batch_end = first + STRUCT_PAGE_BATCH;
	}
	page_decode(&check->layout, check->struct_pages + (pfn - first) * bytes,
		    geometry_struct_page(geometry, pfn), out);
	return true;
}

int leak_check_add(struct leak_check *check, union leak_record record, const struct leak_sum *part)
{
	const struct leak_key key = { part->key.cache, part->key.kind, record.stack, record.owner };
	const int32_t age = (int32_t)(check->start_tick - record.tick);
	struct leak_sum *sum;

	if (!(key.kind & check->scope->kinds))
		return 0;
	HASH_FIND(hh, check->sums, &key, sizeof(key), sum);
	if (!sum) {
		sum = calloc(1, sizeof(*sum));
		if (!sum)
			return -ENOMEM;
		sum->key = key;
		HASH_ADD(hh, check->sums, key, sizeof(key), sum);
		if (!HASH_ADDED(sum)) {
			free(sum);
			return -ENOMEM;
		}
	}
	sum->bytes += part->bytes;
	sum->count += part->count;
	sum->age_ticks = MAX(sum->age_ticks, (uint32_t)MAX(age, 0));
	sum->estimated |= part->estimated;
	return 0;
}

/* Only the first page of a block says what it is. The rest of a plain one look unreferenced. */
static enum page_kind kind_of(struct leak_check *check, uint64_t pfn, union leak_record record,
			      struct open_block *block)
{
	struct page_info page;
	bool continues;

	if (pfn < block->end)
		return block->kind;
	if (!leak_check_page(check, pfn, &page))
		return PAGE_UNREFERENCED;
	continues = pfn == block->end && record.word == block->record.word;
	record.first = false;
	if (page.kind != PAGE_UNREFERENCED || !continues)
		block->kind = page.kind;
	block->end = pfn + (1ULL << page.order);
	block->record = record;
	return block->kind;
}

static int add_page(struct leak_check *check, union leak_record record)
{
	const struct named_stack *stack = leak_stacks_name(check->stacks, record.stack);
	const enum leak_kind kind = stack ? stack->backs : LEAK_PAGES;

	/* These count with the allocations that they back. */
	if (kind == LEAK_PERCPU || (kind == LEAK_VMALLOC && check->tables->follows_areas))
		return 0;
	return leak_check_add(
		check, record,
		&(struct leak_sum){ .key.kind = kind, .bytes = PAGE_BYTES, .count = record.first });
}

static int check_page(struct leak_check *check, uint64_t pfn, union leak_record record,
		      struct open_block *block)
{
	switch (kind_of(check, pfn, record, block)) {
	case PAGE_BUDDY:
	case PAGE_GUARD:
	case PAGE_LISTED:
	case PAGE_UNREFERENCED:
		check->stale += leak_page_record(check->tables, pfn).word == record.word;
		return 0;
	case PAGE_SLAB:
	case PAGE_TAIL: /* of a block that has no record, or is a slab */
		return 0;
	case PAGE_ANON:
	case PAGE_FILE:
	case PAGE_SHMEM:
	case PAGE_ORPHAN:
		return check->scope->all_pages ? add_page(check, record) : 0;
	default:
		return add_page(check, record);
	}
}

/* Records are copied before struct pages, so that a new page is not held against an old state. */
static int check_batch(struct leak_check *check, uint64_t first, struct open_block *block)
{
	union leak_record records[STRUCT_PAGE_BATCH];
	int err = 0;

	for (size_t i = 0; i < STRUCT_PAGE_BATCH; i++)
		records[i] = leak_page_record(check->tables, first + i);
	for (size_t i = 0; i < STRUCT_PAGE_BATCH && !err; i++)
		if (records[i].stack && records[i].stack != LEAK_STACK_OBJECTS)
			err = check_page(check, first + i, records[i], block);
	return err;
}

static int check_pages(struct leak_check *check)
{
	struct open_block block = { 0 };
	int err = 0;

	for (uint64_t section = 0; section < check->tables->section_count; section++)
		for (uint64_t done = 0;
		     check->tables->places[section] && done < SECTION_PAGES && !err;
		     done += STRUCT_PAGE_BATCH)
			err = check_batch(check, (section << SECTION_SHIFT) + done, &block);
	return err;
}

int leak_check_run(struct leak_check *check, const struct geometry *geometry)
{
	int err = reader_init(&check->reader, check->stacks->kmem, geometry);

	if (!err && !page_layout_read(&check->reader, &check->layout))
		return log_error(ERR_UNSUPPORTED, "this kernel's types lack %s",
				 check->reader.missing);
	if (!err)
		err = check_pages(check);
	if (!err)
		err = leak_check_objects(check);
	return err ? log_errno(err, "cannot check the recorded allocations") : 0;
}

void leak_check_free(struct leak_check *check)
{
	HASH_FREE_ALL(check->sums);
	reader_destroy(&check->reader);
}
