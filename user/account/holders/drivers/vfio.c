// SPDX-License-Identifier: MIT
/*
 * Pages that VFIO or iommufd pins after their process has unmapped them. Only the IOMMU's tables
 * list them. So a user of those devices gets the pinned pages of its cgroup that have no other
 * holder, up to the number that the kernel has charged it for.
 */
#include <inttypes.h>
#include <string.h>

#include "account/cgroup_name.h"
#include "account/holders/files/open_files.h"

static bool is_vfio(struct holder_context *ctx, const struct open_object *object)
{
	const char *name = open_device_name(ctx->reader, ctx->names, object, 0);

	return open_object_is(object, "[vfio-device]") ||
	       (name &&
		(strcmp(name, "iommu") == 0 || strncmp(name, "vfio", strlen("vfio")) == 0 ||
		 strcmp(open_device_name(ctx->reader, ctx->names, object, 1) ?: "", "vfio") == 0));
}

static void take_pins(struct holder_context *ctx, const struct thread_group *group)
{
	struct census *census = ctx->census;
	const struct process *process = &census->snapshot->processes.items[group->process];
	int64_t bytes =
		(int64_t)((read_field(ctx->reader, group->live->mm, "mm_struct.locked_vm") +
			   read_field(ctx->reader, group->live->mm, "mm_struct.pinned_vm")) *
			  PAGE_BYTES);
	const entry_id id = ledger_open(ctx->ledger, LINE_KERNEL_PINNED);

	for (entry_id from = 1; from < id; from++) {
		const struct entry *entry = ledger_entry(ctx->ledger, from);
		const char *cgroup;

		if (entry->pool != POOL_ORPHANS)
			continue;
		cgroup = cgroup_name_of_memcg(census,
					      memcg_of_charge(ctx->reader, entry->memcg_data));
		if (strcmp(cgroup ?: "/", process->cgroup ?: "/") == 0)
			bytes -= ledger_move(ctx->ledger, from, id, bytes);
	}
	hold_as(ctx, id, KIND_VFIO, "memory mapped for DMA through VFIO", "%" PRId64, process->pid);
	holding_of(ctx, id)->estimated = true;
	hold_reference(ctx, id, process->pid, "DMA mapping", UNKNOWN);
}

int hold_vfio(struct holder_context *ctx)
{
	AUTO(references_free) struct references users = { 0 };
	int err = 0;

	if (!ledger_line_bytes(ctx->ledger, LINE_KERNEL_PINNED))
		return 0;
	ARRAY_FOR_EACH(object, &ctx->open_objects)
		if (!err && is_vfio(ctx, object))
			err = references_add_openers(&users, ctx, object);
	references_make_set(&users);
	ARRAY_FOR_EACH(user, &users.list)
		ARRAY_FOR_EACH(group, &ctx->census->groups)
			if (group->listed && group->live->pid == user->pid)
				take_pins(ctx, group);
	return err;
}
