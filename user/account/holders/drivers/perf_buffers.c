// SPDX-License-Identifier: MIT
/* The ring buffers of perf events. Pages that a page table counts stay with their process. */
#include <inttypes.h>

#include "account/holders/files/open_files.h"
#include "account/holders/sums.h"

static void claim_addresses(struct holder_context *ctx, entry_id id, uint64_t array, uint64_t count)
{
	uint64_t pfn;

	for (uint64_t i = 0; i < MIN(count, CONTAINER_ITEMS_MAX) &&
			     reader_pfn(ctx->reader, read_slot(ctx->reader, array, i), &pfn);
	     i++)
		ledger_claim(ctx->ledger, id, pfn);
}

static void claim_event(struct holder_context *ctx, const struct open_object *object)
{
	struct reader *reader = ctx->reader;
	uint64_t event = read_field(reader, object->file, "file.private_data");
	uint64_t buffer = read_field(reader, event, "perf_event.rb");
	entry_id id;

	if (!buffer)
		return;
	id = hold_open(ctx, LINE_KERNEL_DRIVERS);
	claim_buffer(ctx, id, read_field(reader, buffer, "perf_buffer.user_page"));
	claim_addresses(ctx, id, field_address(reader, buffer, "perf_buffer.data_pages"),
			read_field(reader, buffer, "perf_buffer.nr_pages"));
	claim_addresses(ctx, id, read_field(reader, buffer, "perf_buffer.aux_pages"),
			read_field(reader, buffer, "perf_buffer.aux_nr_pages"));
	if (holding_earns_name(ctx, id, object, "perf ring buffers"))
		hold_as(ctx, id, KIND_PERF, "perf ring buffer", "%" PRIu64,
			read_field(reader, event, "perf_event.id"));
}

int hold_perf_buffers(struct holder_context *ctx)
{
	ARRAY_FOR_EACH(object, &ctx->open_objects)
		if (open_object_is(object, "[perf_event]"))
			claim_event(ctx, object);
	return 0;
}
