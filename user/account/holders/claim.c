// SPDX-License-Identifier: MIT
/* What holders do with the objects that they find: name them, and claim their memory. */
#include "account/holders/holder.h"

#include <stdarg.h>

#include "account/holders/sums.h"

#define TABLE_BYTES_MAX ((uint64_t)1 << 32)
#define ID_BYTES 4352 /* a cgroup's path and some more */

void hold_as(struct holder_context *ctx, entry_id id, enum holding_kind kind, const char *name,
	     const char *id_format, ...)
{
	struct holding *holding = holding_of(ctx, id);
	char rest[ID_BYTES];
	va_list args;

	va_start(args, id_format);
	(void)vsnprintf(rest, sizeof(rest), id_format, args);
	va_end(args);
	holding->kind = kind_name(kind);
	holding->name = names_add(ctx->names, name);
	holding->id = names_format(ctx->names, "%s:%s", holding->kind, rest);
}

void hold_reference(struct holder_context *ctx, entry_id id, int64_t pid, const char *via,
		    int64_t fd)
{
	if (references_add(&holding_of(ctx, id)->references, pid, via, fd))
		ctx->ledger->exhausted = true;
}

static int compare_space(const void *mm, const void *space)
{
	return COMPARE(*(const uint64_t *)mm, ((const struct space *)space)->mm);
}

int references_add_space(struct references *references, const struct holder_context *ctx,
			 uint64_t mm, const char *via)
{
	const struct census *census = ctx->census;
	const struct space *space = census->spaces.count ?
					    bsearch(&mm, census->spaces.items, census->spaces.count,
						    sizeof(*space), compare_space) :
					    NULL;
	int err = 0;

	for (size_t i = 0; space && i < space->processes.count && !err; i++)
		err = references_add(
			references,
			census->snapshot->processes.items[space->processes.items[i]].pid, via,
			UNKNOWN);
	return err;
}

void hold_reference_space(struct holder_context *ctx, entry_id id, uint64_t mm, const char *via)
{
	if (references_add_space(&holding_of(ctx, id)->references, ctx, mm, via))
		ctx->ledger->exhausted = true;
}

void claim_page(struct holder_context *ctx, entry_id id, uint64_t page)
{
	uint64_t pfn;

	if (reader_page_pfn(ctx->reader, page, &pfn))
		ledger_claim(ctx->ledger, id, pfn);
}

void claim_pages(struct holder_context *ctx, entry_id id, uint64_t array, uint64_t count)
{
	uint64_t page;

	for (uint64_t i = 0; i < MIN(count, CONTAINER_ITEMS_MAX) && array &&
			     read_bytes(ctx->reader, array + i * sizeof(page), &page, sizeof(page));
	     i++)
		claim_page(ctx, id, page);
}

void claim_scatterlist(struct holder_context *ctx, entry_id id, uint64_t item, uint64_t count)
{
	struct reader *reader = ctx->reader;

	for (uint64_t i = 0; item && i < MIN(count, CONTAINER_ITEMS_MAX); i++) {
		uint64_t link = read_field(reader, item, "scatterlist.page_link"), pfn, bytes;

		if (link & SG_CHAIN) {
			item = link & ~SG_PAGE_LINK_MASK;
			link = read_field(reader, item, "scatterlist.page_link");
		}
		if (!reader_page_pfn(reader, link & ~SG_PAGE_LINK_MASK, &pfn))
			return;
		bytes = read_field(reader, item, "scatterlist.offset") +
			read_field(reader, item, "scatterlist.length");
		for (uint64_t page = 0; page * PAGE_BYTES < bytes; page++)
			claim_page(ctx, id, geometry_struct_page(reader->geometry, pfn + page));
		item += field_bytes(reader, "scatterlist");
	}
}

static int compare_area(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct vmalloc_area *area = item;

	return address < area->start ? -1 : address >= area->end;
}

struct vmalloc_area *vmalloc_area_at(const struct holder_context *ctx, uint64_t address)
{
	if (!ctx->areas.count)
		return NULL;
	return bsearch(&address, ctx->areas.items, ctx->areas.count, sizeof(struct vmalloc_area),
		       compare_area);
}

/* The area's pages follow when the kernel's mappings are walked. */
static bool claim_area(struct holder_context *ctx, entry_id id, uint64_t address)
{
	struct vmalloc_area *area = vmalloc_area_at(ctx, address);

	if (area && !area->entry) {
		area->entry = id;
		area->next = ledger_entry(ctx->ledger, id)->areas;
		ledger_entry(ctx->ledger, id)->areas = area;
	}
	return area;
}

void claim_buffer(struct holder_context *ctx, entry_id id, uint64_t address)
{
	uint64_t pfn;

	if (!claim_area(ctx, id, address) && reader_pfn(ctx->reader, address, &pfn))
		ledger_claim(ctx->ledger, id, pfn);
}

void claim_table(struct holder_context *ctx, entry_id id, uint64_t table, uint64_t bytes)
{
	if (!table || vmalloc_area_at(ctx, table))
		return;
	for (uint64_t offset = 0; offset < MIN(bytes, TABLE_BYTES_MAX); offset += PAGE_BYTES)
		claim_buffer(ctx, id, table + offset);
}

entry_id hold_slab_part(struct holder_context *ctx, entry_id id)
{
	struct ledger *ledger = ctx->ledger;

	if (ledger_entry(ledger, id)->line == LINE_KERNEL_SLAB)
		return id;
	if (!ledger_entry(ledger, id)->slab_part) {
		entry_id slab_part = hold_open(ctx, LINE_KERNEL_SLAB);

		ledger_entry(ledger, id)->slab_part = slab_part;
	}
	return ledger_entry(ledger, id)->slab_part;
}

void claim_allocation(struct holder_context *ctx, entry_id id, uint64_t address)
{
	struct ledger *ledger = ctx->ledger;
	entry_id from;
	uint64_t pfn;

	if (claim_area(ctx, id, address) || !reader_pfn(ctx->reader, address, &pfn))
		return;
	from = ledger_entry_of(ledger, pfn);
	if (ledger_entry(ledger, from)->pool == POOL_SLAB) {
		uint64_t bytes =
			read_field(ctx->reader, ledger_entry(ledger, from)->key, "kmem_cache.size");

		ledger_move(ledger, from, hold_slab_part(ctx, id), (int64_t)bytes);
	} else if (ledger_is_provisional(ledger, from)) {
		ledger_claim(ledger, hold_slab_part(ctx, id), pfn);
	}
}

uint32_t pid_in_our_namespace(struct holder_context *ctx, uint64_t pid)
{
	struct reader *reader = ctx->reader;
	uint64_t own = ctx->roots->pid;
	uint64_t level = read_field(reader, own, "pid.level");
	uint64_t offset = field_offset(reader, "pid.numbers") + level * field_bytes(reader, "upid");

	if (!pid || !own || read_field(reader, pid, "pid.level") < level ||
	    read_field(reader, pid + offset, "upid.ns") !=
		    read_field(reader, own + offset, "upid.ns"))
		return 0;
	return read_field(reader, pid + offset, "upid.nr");
}
