// SPDX-License-Identifier: MIT
/* Names what the sweep sorted by itself, and no holder has taken. */
#include <inttypes.h>

#include "account/cgroup_name.h"
#include "account/holders/holder.h"

static const struct {
	enum holding_kind kind;
	const char *name;
} pool_names[POOL_COUNT] = {
	[POOL_CHARGED] = { KIND_CHARGED, "kernel pages that only their cgroup's charge explains" },
	[POOL_ORPHANS] = { KIND_PINNED, "user pages kept by a reference that was not found" },
	[POOL_LARGE_KMALLOC] = { KIND_LARGE_KMALLOC, "large kmalloc" },
	[POOL_BALLOON] = { KIND_BALLOON, "pages given to the hypervisor" },
	[POOL_POISONED] = { KIND_POISONED, "pages retired after hardware errors" },
	[POOL_SWAP_CACHE] = { KIND_SWAP_CACHE, "unmapped pages that are also in swap" },
};

static void name_traced(struct holder_context *ctx, const struct traced_entry *traced)
{
	const struct page_owner *owner = &traced->owner;
	const struct process *process = snapshot_process(ctx->census->snapshot, owner->pid);
	const char *who =
		owner->kind == OWNER_KERNEL ? "the kernel" : "processes that are not listed";

	if (owner->pid)
		who = names_format(ctx->names, "%s (%" PRId64 ")", owner->comm, owner->pid);
	hold_as(ctx, traced->id, KIND_TRACED,
		names_format(ctx->names, "kernel pages allocated by %s", who),
		"%" PRId64 ":%" PRId64, owner->pid, owner->pid ? owner->start_time : owner->kind);
	if (process && process->start_time == owner->start_time)
		hold_reference(ctx, traced->id, owner->pid, "allocation", UNKNOWN);
}

int hold_pools(struct holder_context *ctx)
{
	for (entry_id id = 1; id < ctx->ledger->entries.count; id++) {
		const struct entry *entry = ledger_entry(ctx->ledger, id);
		int64_t cgroup;

		if (!pool_names[entry->pool].kind)
			continue;
		cgroup = memcg_id(ctx->reader, memcg_of_charge(ctx->reader, entry->key));
		hold_as(ctx, id, pool_names[entry->pool].kind, pool_names[entry->pool].name,
			"%" PRId64, MAX(cgroup, 0));
	}
	ARRAY_FOR_EACH(traced, &ctx->census->traced)
		name_traced(ctx, traced);
	return 0;
}
