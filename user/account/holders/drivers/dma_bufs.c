// SPDX-License-Identifier: MIT
/*
 * dma-bufs whose exporter lists its pages. The size of any other says nothing about RAM: it may
 * be in a device's own memory, or in shmem.
 */
#include <inttypes.h>
#include <string.h>

#include "account/holders/files/open_files.h"
#include "account/holders/sums.h"

#define BUFFER_NAME_BYTES 32

static void claim_system_heap(struct holder_context *ctx, entry_id id, uint64_t private)
{
	claim_scatterlist(
		ctx, id,
		read_field(ctx->reader, private, "system_heap:system_heap_buffer.sg_table.sgl"),
		read_field(ctx->reader, private,
			   "system_heap:system_heap_buffer.sg_table.orig_nents"));
}

/* The pages stay with their memfd for as long as that exists. */
static void claim_udmabuf(struct holder_context *ctx, entry_id id, uint64_t private)
{
	claim_pages(
		ctx, id,
		read_field(ctx->reader, private, "udmabuf:udmabuf.folios|udmabuf:udmabuf.pages"),
		read_field(ctx->reader, private, "udmabuf:udmabuf.pagecount"));
}

static const struct exporter {
	const char *name;
	enum line line;
	void (*claim)(struct holder_context *ctx, entry_id id, uint64_t private);
} exporters[] = {
	{ "system", LINE_KERNEL_DRIVERS, claim_system_heap },
	{ "udmabuf", LINE_KERNEL_PINNED, claim_udmabuf },
};

static void claim_exported(struct holder_context *ctx, uint64_t buffer,
			   const struct exporter *exporter)
{
	struct reader *reader = ctx->reader;
	uint64_t file = read_field(reader, buffer, "dma_buf.file");
	entry_id id = hold_open(ctx, exporter->line);
	char name[BUFFER_NAME_BYTES];

	exporter->claim(ctx, id, read_field(reader, buffer, "dma_buf.priv"));
	if (!holding_earns_name(ctx, id, open_object_find(ctx, file), "dma-bufs"))
		return;
	read_string(reader, read_field(reader, buffer, "dma_buf.name"), name, sizeof(name));
	hold_as(ctx, id, KIND_DMA_BUF,
		names_format(ctx->names, "%s (dma-buf from %s)", name[0] ? name : "unnamed",
			     exporter->name),
		"%" PRIu64,
		read_field(reader, read_field(reader, file, "file.f_inode"), "inode.i_ino"));
}

static void claim_dma_buf(struct holder_context *ctx, uint64_t buffer)
{
	struct reader *reader = ctx->reader;
	uint64_t file = read_field(reader, buffer, "dma_buf.file");
	char name[BUFFER_NAME_BYTES];

	/* The head of the list of buffers is not one. */
	if (read_field(reader, file, "file.private_data") != buffer)
		return;
	read_string(reader, read_field(reader, buffer, "dma_buf.exp_name"), name, sizeof(name));
	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++)
		if (strcmp(name, exporters[i].name) == 0)
			claim_exported(ctx, buffer, &exporters[i]);
}

int hold_dma_bufs(struct holder_context *ctx)
{
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses buffers = { 0 };
	int err = 0;

	ARRAY_FOR_EACH(object, &ctx->open_objects)
		if (!err && open_object_is(object, "dmabuf"))
			err = addresses_add(&buffers,
					    read_field(reader, object->file, "file.private_data"));
	/* Any one leads to those that only a mapping or a device keeps. */
	if (!err && buffers.list.count && has_field(reader, "dma_buf.list_node"))
		err = collect_list(
			reader, field_address(reader, buffers.list.items[0], "dma_buf.list_node"),
			"dma_buf.list_node", &buffers);
	addresses_make_set(&buffers);
	ARRAY_FOR_EACH(buffer, &buffers.list)
		claim_dma_buf(ctx, *buffer);
	return err;
}
