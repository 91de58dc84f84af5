// SPDX-License-Identifier: MIT
/* Memory that is registered for RDMA, as far as its process no longer maps it. */
#include <inttypes.h>
#include <string.h>

#include "account/holders/files/open_files.h"
#include "account/holders/sums.h"
#include "account/holders/sysfs.h"

/* Each driver wraps a region in a struct of its own, with the pointer to the ib_umem behind it. */
#define SEARCHED_BYTES 512

static bool is_address_space(const struct holder_context *ctx, uint64_t mm)
{
	ARRAY_FOR_EACH(space, &ctx->census->spaces)
		if (space->mm == mm)
			return true;
	return false;
}

static uint64_t find_umem(struct holder_context *ctx, uint64_t object, uint64_t device)
{
	struct reader *reader = ctx->reader;
	const uint64_t failures = reader->failures;
	uint64_t found = 0;

	for (uint64_t at = object; object && !found && at < object + SEARCHED_BYTES;
	     at += sizeof(at)) {
		const uint64_t word = read_word(reader, at);

		if (read_field(reader, word, "ib_uverbs:ib_umem.ibdev|ib_core:ib_umem.ibdev") ==
			    device &&
		    is_address_space(
			    ctx,
			    read_field(reader, word,
				       "ib_uverbs:ib_umem.owning_mm|ib_core:ib_umem.owning_mm")))
			found = word;
	}
	reader->failures = failures;
	return found;
}

static int claim_context(struct holder_context *ctx, const struct open_object *object)
{
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses objects = { 0 };
	const uint64_t file = read_field(reader, object->file, "file.private_data");
	const uint64_t device =
		read_field(reader, read_field(reader, file, "ib_uverbs:ib_uverbs_file.ucontext"),
			   "ib_uverbs:ib_ucontext.device");
	const int err =
		device ? collect_xarray(reader,
					field_address(reader, file, "ib_uverbs:ib_uverbs_file.idr"),
					&objects) :
			 0;
	const entry_id id = hold_open(ctx, LINE_KERNEL_PINNED);
	int64_t regions = 0;
	const char *name;

	ARRAY_FOR_EACH(handle, &objects.list) {
		const uint64_t umem = find_umem(
			ctx, read_field(reader, *handle, "ib_uverbs:ib_uobject.object"), device);
		const uint64_t table = field_address(
			reader, umem,
			"ib_uverbs:ib_umem.sgt_append.sgt|ib_core:ib_umem.sgt_append.sgt");
		const int64_t before = holding_of(ctx, id)->bytes;

		claim_scatterlist(ctx, id, read_field(reader, table, "sg_table.sgl"),
				  read_field(reader, table, "sg_table.orig_nents"));
		regions += holding_of(ctx, id)->bytes > before;
	}
	if (!holding_earns_name(ctx, id, object, "RDMA memory regions"))
		return err;
	name = device_name(ctx, field_address(reader, device, "ib_uverbs:ib_device.dev")) ?: "?";
	hold_as(ctx, id, KIND_RDMA,
		names_format(ctx->names, "RDMA memory region%s on %s", regions == 1 ? "" : "s",
			     name),
		"%s:%" PRId64, name,
		holding_of(ctx, id)->references.list.count ?
			(int64_t)holding_of(ctx, id)->references.list.items->pid :
			0);
	holding_of(ctx, id)->device = name;
	holding_of(ctx, id)->count = regions;
	return err;
}

int hold_rdma(struct holder_context *ctx)
{
	int err = 0;

	ARRAY_FOR_EACH(object, &ctx->open_objects) {
		const char *name = open_device_name(ctx->reader, ctx->names, object, 0);

		if (!err && name && strncmp(name, "uverbs", strlen("uverbs")) == 0 &&
		    field_bytes(ctx->reader, "ib_uverbs:ib_uverbs_file"))
			err = claim_context(ctx, object);
	}
	return err;
}
