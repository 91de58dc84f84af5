// SPDX-License-Identifier: MIT
/* Memory of which only the kernel's count is known. */
#include "account/holders/holder.h"

/* 0 if the counter shows nothing. */
static entry_id open_count(struct holder_context *ctx, enum line line, const char *name,
			   int64_t bytes)
{
	entry_id id;

	if (bytes == UNKNOWN || bytes <= 0)
		return 0;
	id = ledger_open(ctx->ledger, line);
	hold_as(ctx, id, KIND_COUNTER, name, "%s", name);
	return id;
}

static void hold_count(struct holder_context *ctx, enum line line, const char *name, int64_t bytes)
{
	const entry_id id = open_count(ctx, line, name, bytes);

	if (id)
		ledger_claim_count(ctx->ledger, id, bytes);
}

/* Without marks no page can be claimed, and the counters stand in for the holders. */
static void stand_in_for_holders(struct holder_context *ctx)
{
	const struct counters *counters = &ctx->census->after;
	const struct geometry *geometry = ctx->reader->geometry;
	struct ledger *ledger = ctx->ledger;
	bool stacks_in_vmalloc = has_field(ctx->reader, "task_struct.stack_vm_area");
	entry_id reserved = ledger_pool(ledger, POOL_RESERVED, 0);

	ledger_move(ledger, reserved, ledger_open(ledger, LINE_KERNEL_MEMMAP),
		    (int64_t)(geometry_pages(geometry) * geometry->struct_page_bytes));
	hold_count(ctx, LINE_KERNEL_STACKS, "KernelStack", counters->kernel_stacks);
	hold_count(
		ctx, LINE_KERNEL_VMALLOC, "VmallocUsed",
		value_subtract(counters->vmalloc, stacks_in_vmalloc ? counters->kernel_stacks : 0));
	hold_count(ctx, LINE_KERNEL_PERCPU, "Percpu", counters->percpu);
}

/* KVM charges its tables to a cgroup, so taking untyped pages for them would hide a real loss. */
static void hold_secondary_tables(struct holder_context *ctx)
{
	const struct counters *counters = &ctx->census->after;
	const int64_t all = counters->secondary_page_tables;
	const entry_id id = open_count(ctx, LINE_KERNEL_PAGE_TABLES, "SecPageTables", all);
	struct ledger *ledger = ctx->ledger;
	int64_t of_kvm, taken = 0;

	if (!id)
		return;
	of_kvm = all - MAX(counters->iommu_pages, 0) * (int64_t)PAGE_BYTES;
	for (entry_id from = 1; from < ledger->entries.count; from++) {
		const struct entry *entry = ledger_entry(ledger, from);

		if (entry->pool == POOL_CHARGED ||
		    (entry->memcg_data && (entry->pool == POOL_TRACED || entry->pool == POOL_SITE)))
			taken += ledger_move(ledger, from, id, of_kvm - taken);
	}
	ledger_claim_count(ledger, id, all - taken);
	holding_of(ctx, id)->estimated = true;
	/* The pages that were taken are not known to be the right cgroup's. */
	ledger_entry(ledger, id)->memcg_data = 0;
}

int hold_by_counters(struct holder_context *ctx)
{
	if (!census_has_marks(ctx->census))
		stand_in_for_holders(ctx);
	hold_secondary_tables(ctx);
	return 0;
}
