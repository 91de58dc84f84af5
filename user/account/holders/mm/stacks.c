// SPDX-License-Identifier: MIT
/* Kernel stacks, by process. */
#include <inttypes.h>

#include "account/holders/holder.h"

int hold_stacks(struct holder_context *ctx)
{
	entry_id kernel_threads = ledger_open(ctx->ledger, LINE_KERNEL_STACKS);
	entry_id unlisted = ledger_open(ctx->ledger, LINE_KERNEL_STACKS);

	hold_as(ctx, kernel_threads, KIND_STACKS, "stacks of kernel threads", "kernel");
	hold_as(ctx, unlisted, KIND_STACKS, "kernel stacks of processes that are not listed",
		"unlisted");
	ARRAY_FOR_EACH(group, &ctx->census->groups) {
		const struct task *task = group->live;
		entry_id id = task->mm ? unlisted : kernel_threads;

		if (group->listed) {
			id = ledger_open(ctx->ledger, LINE_KERNEL_STACKS);
			hold_as(ctx, id, KIND_STACKS,
				names_format(ctx->names, "kernel stacks of %zu thread%s",
					     group->count, group->count == 1 ? "" : "s"),
				"%u:%" PRId64, task->pid, task->start_time);
			holding_of(ctx, id)->count = (int64_t)group->count;
			hold_reference(ctx, id, task->pid, "threads", UNKNOWN);
		}
		for (size_t i = 0; i < group->count; i++)
			claim_buffer(ctx, id, group->threads[i]->stack);
	}
	return 0;
}
