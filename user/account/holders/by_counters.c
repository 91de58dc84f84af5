// SPDX-License-Identifier: MIT
/* Memory of which only the kernel's count is known. */
#include "account/holders/holder.h"

static void hold_count(struct hunt *hunt, enum line line, const char *name, int64_t bytes)
{
	entry_id id;

	if (bytes == UNKNOWN || bytes <= 0)
		return;
	id = ledger_open(hunt->ledger, line);
	hold_as(hunt, id, "counter", name, "%s", name);
	ledger_claim_count(hunt->ledger, id, bytes);
}

/* Without marks no page can be claimed, and the counters stand in for the holders. */
static void stand_in_for_holders(struct hunt *hunt)
{
	const struct counters *counters = &hunt->census->after;
	const struct geometry *geometry = hunt->reader->geometry;
	struct ledger *ledger = hunt->ledger;
	bool stacks_in_vmalloc = has_field(hunt->reader, "task_struct.stack_vm_area");
	entry_id reserved = ledger_pool(ledger, POOL_RESERVED, 0);

	ledger_move(ledger, reserved, ledger_open(ledger, LINE_KERNEL_MEMMAP),
		    (int64_t)(geometry_pages(geometry) * geometry->descriptor_bytes));
	hold_count(hunt, LINE_KERNEL_STACKS, "KernelStack", counters->kernel_stacks);
	hold_count(
		hunt, LINE_KERNEL_VMALLOC, "VmallocUsed",
		value_subtract(counters->vmalloc, stacks_in_vmalloc ? counters->kernel_stacks : 0));
	hold_count(hunt, LINE_KERNEL_PERCPU, "Percpu", counters->percpu);
}

int hold_by_counters(struct hunt *hunt)
{
	if (!census_has_marks(hunt->census))
		stand_in_for_holders(hunt);
	hold_count(hunt, LINE_KERNEL_PAGE_TABLES, "SecPageTables",
		   hunt->census->after.secondary_page_tables);
	return 0;
}
