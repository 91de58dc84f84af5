// SPDX-License-Identifier: MIT
/* The ring buffers of ftrace, by instance. */
#include <linux/magic.h>
#include <string.h>

#include "account/holders/super_blocks.h"

#define INSTANCE_NAME_BYTES 256

/* The top instance is the private data of its files in tracefs, which exists even unmounted. */
static int find_top_instance(struct holder_context *ctx, uint64_t *instance)
{
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses files = { 0 };
	uint64_t root =
		read_field(reader, super_block_by_magic(ctx, TRACEFS_MAGIC), "super_block.s_root");
	int err = collect_list(reader,
			       field_address(reader, root, "dentry.d_children|dentry.d_subdirs"),
			       "dentry.d_sib|dentry.d_child", &files);

	ARRAY_FOR_EACH(file, &files.list) {
		char name[INSTANCE_NAME_BYTES];

		read_string(reader, read_field(reader, *file, "dentry.d_name.name"), name,
			    sizeof(name));
		if (strcmp(name, "tracing_on") == 0)
			*instance = read_field(reader, read_field(reader, *file, "dentry.d_inode"),
					       "inode.i_private");
	}
	return err;
}

static void claim_ring(struct holder_context *ctx, entry_id id, uint64_t ring)
{
	struct reader *reader = ctx->reader;
	uint64_t count = read_field(reader, ring, "ring_buffer_per_cpu.nr_pages");
	uint64_t link = read_field(reader, ring, "ring_buffer_per_cpu.pages");
	uint64_t spare = read_field(reader, ring, "ring_buffer_per_cpu.reader_page");

	claim_buffer(ctx, id, read_field(reader, spare, "buffer_page.page"));
	for (uint64_t i = 0; link && i < MIN(count, CONTAINER_ITEMS_MAX); i++) {
		uint64_t page = field_container(reader, link, "buffer_page.list");

		claim_buffer(ctx, id, read_field(reader, page, "buffer_page.page"));
		link = read_word(reader, link) & ~RB_FLAG_MASK;
	}
}

static void claim_rings(struct holder_context *ctx, entry_id id, uint64_t buffer)
{
	struct reader *reader = ctx->reader;
	uint64_t rings = read_field(reader, buffer, "trace_buffer.buffers");
	int64_t cpus = ctx->census->after.possible_cpus;

	for (int64_t cpu = 0; cpus != UNKNOWN && cpu < cpus; cpu++)
		claim_ring(ctx, id, read_slot(reader, rings, cpu));
}

static void claim_instance(struct holder_context *ctx, uint64_t instance)
{
	static const char snapshot[] =
		"trace_array.snapshot_buffer.buffer|trace_array.max_buffer.buffer";
	struct reader *reader = ctx->reader;
	char name[INSTANCE_NAME_BYTES];
	entry_id id;

	/* The head of the list of instances is not one. */
	if (read_field(reader, instance, "trace_array.array_buffer.tr") != instance)
		return;
	read_string(reader, read_field(reader, instance, "trace_array.name"), name, sizeof(name));
	id = ledger_open(ctx->ledger, LINE_KERNEL_DRIVERS);
	hold_as(ctx, id, KIND_TRACE,
		name[0] ? names_format(ctx->names, "trace buffer of instance %s", name) :
			  "trace buffer",
		"/%s", name);
	claim_rings(ctx, id, read_field(reader, instance, "trace_array.array_buffer.buffer"));
	if (has_field(reader, snapshot))
		claim_rings(ctx, id, read_field(reader, instance, snapshot));
}

int hold_trace_buffers(struct holder_context *ctx)
{
	AUTO(addresses_free) struct addresses others = { 0 };
	uint64_t top = 0;
	int err = find_top_instance(ctx, &top);

	if (err || !top)
		return err;
	claim_instance(ctx, top);
	err = collect_list(ctx->reader, field_address(ctx->reader, top, "trace_array.list"),
			   "trace_array.list", &others);
	ARRAY_FOR_EACH(instance, &others.list)
		claim_instance(ctx, *instance);
	return err;
}
