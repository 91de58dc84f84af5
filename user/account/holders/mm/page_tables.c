// SPDX-License-Identifier: MIT
/* Page tables, by address space. The walk has marked them already; this only names them. */
#include <inttypes.h>

#include "account/holders/holder.h"

int hold_page_tables(struct holder_context *ctx)
{
	const struct census *census = ctx->census;

	ARRAY_FOR_EACH(space, &census->spaces) {
		const struct process *first =
			&census->snapshot->processes.items[space->processes.items[0]];

		if (!holding_of(ctx, space->tables)->bytes)
			continue;
		hold_as(ctx, space->tables, KIND_PAGE_TABLES, "page tables", "%" PRId64 ":%" PRId64,
			first->pid, first->start_time);
		hold_reference_space(ctx, space->tables, space->mm, "address space");
	}
	if (census->unlisted_tables)
		hold_as(ctx, census->unlisted_tables, KIND_PAGE_TABLES,
			"page tables of processes that are not listed", "unlisted");
	hold_as(ctx, ledger_pool(ctx->ledger, POOL_KERNEL_TABLES, 0), KIND_PAGE_TABLES,
		"page tables of the kernel, or set aside for splitting huge pages", "other");
	return 0;
}
