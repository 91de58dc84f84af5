// SPDX-License-Identifier: MIT
/* Walks the kernel's own page tables: the memmap, vmalloc by caller, and the tables themselves. */
#include <string.h>

#include "account/holders/symbols.h"
#include "base/hash.h"
#include "machine/arch.h"

/* Callers whose memory has a line of its own, by the start of their names. */
static const struct {
	const char *prefix;
	enum line line;
} caller_lines[] = {
	{ "pcpu_get_vm_areas", LINE_KERNEL_PERCPU },
	{ "pcpu_create_chunk", LINE_KERNEL_PERCPU },
	{ "pcpu_mem_zalloc", LINE_KERNEL_PERCPU }, /* where the compiler did not inline it */
	{ "bpf_", LINE_KERNEL_BPF },
	{ "__bpf_", LINE_KERNEL_BPF },
	{ "array_map_", LINE_KERNEL_BPF },
	{ "htab_map_", LINE_KERNEL_BPF },
	{ "prealloc_", LINE_KERNEL_BPF },
	{ "disksize_store", LINE_KERNEL_COMPRESSED },
	{ "zram_", LINE_KERNEL_COMPRESSED },
	{ "packet_set_ring", LINE_KERNEL_NETWORK },
	{ "xskq_create", LINE_KERNEL_NETWORK },
};

/* Serves both as a set of tables and as a map from callers to entries. */
struct seen {
	UT_hash_handle hh;
	uint64_t key;
	entry_id entry;
};

struct kernel_walk {
	struct holder_context *ctx;
	struct seen *tables;
	struct seen *callers;
	uint64_t stack_caller;
	entry_id memmap;
	entry_id device_memmap;
	entry_id unlisted;
};

static void remember(struct kernel_walk *walk, struct seen **table, uint64_t key, entry_id entry)
{
	struct seen *seen = malloc(sizeof(*seen));

	if (seen) {
		seen->key = key;
		seen->entry = entry;
		HASH_ADD(hh, *table, key, sizeof(key), seen);
		if (HASH_ADDED(seen))
			return;
	}
	free(seen);
	walk->ctx->ledger->exhausted = true;
}

static entry_id open_caller(struct kernel_walk *walk, uint64_t caller)
{
	struct holder_context *ctx = walk->ctx;
	const struct kmem *kmem = ctx->reader->kmem;
	enum line line = LINE_KERNEL_VMALLOC;
	char name[SYMBOL_BYTES];
	entry_id id;

	if (caller && caller == walk->stack_caller) {
		id = ledger_open(ctx->ledger, LINE_KERNEL_STACKS);
		hold_as(ctx, id, KIND_STACKS,
			"stacks kept for reuse, or of tasks that were not listed", "other");
		return id;
	}
	if (!kmem->symbol(kmem->context, caller, name, sizeof(name)))
		return walk->unlisted;
	for (size_t i = 0; i < ARRAY_SIZE(caller_lines); i++)
		if (strncmp(name, caller_lines[i].prefix, strlen(caller_lines[i].prefix)) == 0)
			line = caller_lines[i].line;
	id = ledger_open(ctx->ledger, line);
	if (line == LINE_KERNEL_PERCPU)
		hold_as(ctx, id, KIND_PERCPU, "per-CPU chunks", "chunks");
	else
		hold_as(ctx, id, KIND_VMALLOC, name, "%s", name);
	holding_of(ctx, id)->module = module_of_symbol(ctx->names, name);
	return id;
}

static entry_id entry_of_area(struct kernel_walk *walk, struct vmalloc_area *area)
{
	struct seen *seen;

	if (area->entry)
		return area->entry;
	HASH_FIND(hh, walk->callers, &area->caller, sizeof(area->caller), seen);
	area->entry = seen ? seen->entry : open_caller(walk, area->caller);
	if (!seen)
		remember(walk, &walk->callers, area->caller, area->entry);
	return area->entry;
}

/* Above the boundary of lazy initialisation the sweep left no marks: all that is used is boot's. */
static void claim_deferred(struct kernel_walk *walk, uint64_t pfn, uint64_t count)
{
	struct ledger *ledger = walk->ctx->ledger;

	ARRAY_FOR_EACH(range, &walk->ctx->census->deferred) {
		uint64_t start = MAX(pfn, range->start), end = MIN(pfn + count, range->end);

		if (start < end)
			ledger_move_on_node(ledger, range->node,
					    ledger_pool(ledger, POOL_RESERVED, 0), walk->memmap,
					    (int64_t)((end - start) * PAGE_BYTES));
	}
}

static uint64_t direct_map_end(const struct geometry *geometry)
{
	return geometry_direct(geometry, geometry_end_pfn(geometry));
}

/* The tables made at boot, and what is mapped in fixed places, stay boot reservations. */
static bool is_reserved(struct ledger *ledger, uint64_t pfn)
{
	return ledger_entry(ledger, ledger_entry_of(ledger, pfn))->pool == POOL_RESERVED;
}

static void visit_pages(void *context, uint64_t address, uint64_t pfn, uint64_t count)
{
	struct kernel_walk *walk = context;
	struct holder_context *ctx = walk->ctx;
	const struct geometry *geometry = ctx->reader->geometry;
	uint64_t memmap_start = geometry_memmap_start(geometry);
	uint64_t memmap_end =
		geometry_struct_page(geometry, roundup(geometry_end_pfn(geometry), SECTION_PAGES));
	uint64_t memmap_limit = arch_memmap_limit(geometry->vmemmap, geometry->table_levels,
						  geometry->struct_page_bytes);
	bool in_memmap = address + count * PAGE_BYTES > memmap_start && address < memmap_end;

	if (address < direct_map_end(geometry))
		return;
	if (in_memmap)
		claim_deferred(walk, pfn, count);
	for (uint64_t i = 0; i < count; i++, address += PAGE_BYTES) {
		struct vmalloc_area *area;

		if (!ledger_is_provisional(ctx->ledger, ledger_entry_of(ctx->ledger, pfn + i)))
			continue;
		area = in_memmap ? NULL : vmalloc_area_at(ctx, address);
		if (area)
			ledger_claim(ctx->ledger, entry_of_area(walk, area), pfn + i);
		else if (in_memmap)
			ledger_claim(ctx->ledger, walk->memmap, pfn + i);
		else if (address >= memmap_end && address < memmap_limit)
			ledger_claim(ctx->ledger, walk->device_memmap, pfn + i);
		else if (address < memmap_start && !is_reserved(ctx->ledger, pfn + i))
			ledger_claim(ctx->ledger, walk->unlisted, pfn + i);
	}
}

static enum table_choice visit_table(void *context, uint64_t address, unsigned int level,
				     uint64_t pfn)
{
	struct kernel_walk *walk = context;
	struct ledger *ledger = walk->ctx->ledger;
	struct seen *seen;

	if (!is_reserved(ledger, pfn))
		ledger_claim(ledger, ledger_pool(ledger, POOL_KERNEL_TABLES, 0), pfn);
	if (level == 1 && address < direct_map_end(ledger->geometry))
		return TABLE_SKIP;

	/* espfix and KASAN repeat the same tables many thousand times. */
	HASH_FIND(hh, walk->tables, &pfn, sizeof(pfn), seen);
	if (seen)
		return TABLE_SKIP;
	remember(walk, &walk->tables, pfn, 0);
	return ledger->exhausted ? TABLE_STOP : TABLE_ENTER;
}

int hold_kernel_mappings(struct holder_context *ctx)
{
	const struct vmalloc_area *own_stack = vmalloc_area_at(ctx, ctx->roots->task_stack);
	struct kernel_walk walk = {
		.ctx = ctx,
		.stack_caller = own_stack ? own_stack->caller : 0,
		.memmap = ledger_open(ctx->ledger, LINE_KERNEL_MEMMAP),
		.device_memmap = ledger_open(ctx->ledger, LINE_KERNEL_MEMMAP),
		.unlisted = ledger_open(ctx->ledger, LINE_KERNEL_VMALLOC),
	};
	const struct table_visitor visitor = {
		.context = &walk,
		.table = visit_table,
		.pages = visit_pages,
	};
	bool walked;

	hold_as(ctx, walk.unlisted, KIND_VMALLOC, "vmalloc without a known caller", "unknown");
	ledger_entry(ctx->ledger, walk.unlisted)->wants_owner = true;
	hold_as(ctx, walk.device_memmap, KIND_MEMMAP,
		"struct pages of device memory or of offline memory", "beyond_ram");
	walked = table_walk_kernel(ctx->census->walker, &visitor);
	HASH_FREE_ALL(walk.tables);
	HASH_FREE_ALL(walk.callers);
	if (walked)
		return 0;
	return snapshot_add_blind_spot(
		ctx->census->snapshot,
		"The kernel's page tables cannot be read: vmalloc, stacks and percpu go unnamed.");
}
