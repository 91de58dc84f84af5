// SPDX-License-Identifier: MIT
/* Follows tasks to their IPC namespaces, and those to their segments. */
#include "account/holders/files/segments.h"

#include <sys/shm.h>

static int add_namespace(struct holder_context *ctx, uint64_t namespace, struct segments *out)
{
	AUTO(addresses_free) struct addresses found = { 0 };
	struct reader *reader = ctx->reader;
	uint64_t ours = ctx->roots->ipc_namespace;
	uint64_t ids = field_address(reader, namespace, "ipc_namespace.ids") +
		       IPC_SHM_IDS * field_bytes(reader, "ipc_ids");
	int err = collect_xarray(reader, field_address(reader, ids, "ipc_ids.ipcs_idr.idr_rt"),
				 &found);

	ARRAY_FOR_EACH(address, &found.list) {
		uint64_t creator = read_field(reader, *address, "shmid_kernel.shm_cprid");
		struct segment *segment = ARRAY_PUSH(&out->list);

		if (!segment)
			return -ENOMEM;
		*segment = (struct segment){
			.mapping = read_field(reader,
					      read_field(reader, *address, "shmid_kernel.shm_file"),
					      "file.f_mapping"),
			.creator = pid_in_our_namespace(ctx, creator),
			.creator_lives =
				read_word(reader, field_address(reader, creator, "pid.tasks")),
			.removed = read_field(reader, *address, "shmid_kernel.shm_perm.mode") &
				   SHM_DEST,
			.foreign = namespace != ours,
		};
	}
	return err;
}

static int compare_segments(const void *a, const void *b)
{
	return COMPARE(((const struct segment *)a)->mapping, ((const struct segment *)b)->mapping);
}

int segments_read(struct holder_context *ctx, struct segments *out)
{
	AUTO(addresses_free) struct addresses namespaces = { 0 };
	int err = 0;

	if (!has_field(ctx->reader, "shmid_kernel"))
		return 0; /* no CONFIG_SYSVIPC */
	ARRAY_FOR_EACH(task, &ctx->census->machine->tasks->list)
		if (!err)
			err = addresses_add(&namespaces, read_field(ctx->reader, task->nsproxy,
								    "nsproxy.ipc_ns"));
	addresses_make_set(&namespaces);
	ARRAY_FOR_EACH(namespace, &namespaces.list)
		if (!err)
			err = add_namespace(ctx, *namespace, out);
	ARRAY_SORT(&out->list, compare_segments);
	return err;
}

const struct segment *segments_find(const struct segments *segments, uint64_t mapping)
{
	const struct segment key = { .mapping = mapping };

	if (!segments->list.count)
		return NULL;
	return bsearch(&key, segments->list.items, segments->list.count, sizeof(key),
		       compare_segments);
}
