// SPDX-License-Identifier: MIT
/* Names what the sweep sorted by itself, and no holder has taken. */
#include <inttypes.h>

#include "account/cgroup_name.h"
#include "account/holders/holder.h"

static const struct {
	const char *kind;
	const char *name;
} pool_names[POOL_COUNT] = {
	[POOL_CHARGED] = { "charged", "kernel pages that only their cgroup's charge explains" },
	[POOL_ORPHANS] = { "pinned", "user pages kept by a reference that was not found" },
	[POOL_LARGE_KMALLOC] = { "large_kmalloc", "large kmalloc" },
	[POOL_BALLOON] = { "balloon", "pages given to the hypervisor" },
	[POOL_POISONED] = { "poisoned", "pages retired after hardware errors" },
	[POOL_SWAP_CACHE] = { "swap_cache", "unmapped pages that are also in swap" },
};

static void name_traced(struct holder_context *ctx, const struct traced_entry *traced)
{
	const struct page_owner *owner = &traced->owner;
	const struct process *process = snapshot_process(ctx->census->snapshot, owner->pid);
	const char *who =
		owner->kind == OWNER_KERNEL ? "the kernel" : "processes that are not listed";

	if (owner->pid)
		who = names_format(ctx->names, "%s (%" PRId64 ")", owner->comm, owner->pid);
	hold_as(ctx, traced->id, "traced",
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
