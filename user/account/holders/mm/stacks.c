// SPDX-License-Identifier: MIT
/* Kernel stacks, by process. */
#include <inttypes.h>

#include "account/holders/holder.h"

int hold_stacks(struct hunt *hunt)
{
	entry_id kernel_threads = ledger_open(hunt->ledger, LINE_KERNEL_STACKS);
	entry_id unlisted = ledger_open(hunt->ledger, LINE_KERNEL_STACKS);

	hold_as(hunt, kernel_threads, "stacks", "stacks of kernel threads", "kernel");
	hold_as(hunt, unlisted, "stacks", "kernel stacks of processes that are not listed",
		"unlisted");
	ARRAY_FOR_EACH(group, &hunt->census->groups) {
		const struct task *task = group->live;
		entry_id id = task->mm ? unlisted : kernel_threads;

		if (group->listed) {
			id = ledger_open(hunt->ledger, LINE_KERNEL_STACKS);
			hold_as(hunt, id, "stacks",
				names_format(hunt->names, "kernel stacks of %zu thread%s",
					     group->count, group->count == 1 ? "" : "s"),
				"%u:%" PRId64, task->pid, task->start_time);
			hold_reference(hunt, id, task->pid, "threads", UNKNOWN);
		}
		for (size_t i = 0; i < group->count; i++)
			claim_buffer(hunt, id, group->threads[i]->stack);
	}
	return 0;
}
