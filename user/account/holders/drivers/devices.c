// SPDX-License-Identifier: MIT
/* Memory of block devices: ramdisks and preallocated requests. Also the DMA bounce buffer. */
#include <linux/major.h>

#include "account/decode/untyped.h"
#include "account/holders/super_blocks.h"

#define DISK_NAME_BYTES 32
#define HARDWARE_QUEUES_MAX 8192

struct claim {
	struct holder_context *ctx;
	entry_id id;
};

static entry_id open_disk(struct holder_context *ctx, uint64_t disk, enum holding_kind kind,
			  const char *what)
{
	entry_id id = ledger_open(ctx->ledger, LINE_KERNEL_DRIVERS);
	char name[DISK_NAME_BYTES];

	read_string(ctx->reader, field_address(ctx->reader, disk, "gendisk.disk_name"), name,
		    sizeof(name));
	hold_as(ctx, id, kind, names_format(ctx->names, "%s of /dev/%s", what, name), "%s", name);
	return id;
}

static int claim_ramdisk_page(void *context, uint64_t index, uint64_t span, uint64_t page)
{
	const struct claim *claim = context;

	(void)index;
	(void)span;
	claim_page(claim->ctx, claim->id, page);
	return 0;
}

static void claim_ramdisk(struct holder_context *ctx, uint64_t disk)
{
	struct reader *reader = ctx->reader;
	uint64_t ramdisk = read_field(reader, disk, "gendisk.private_data");
	struct claim claim = { ctx, open_disk(ctx, disk, KIND_RAMDISK, "contents") };

	visit_xarray(reader,
		     has_field(reader, "brd:brd_device.brd_pages") ?
			     field_address(reader, ramdisk, "brd:brd_device.brd_pages") :
			     untyped_find_xarray(reader, ramdisk),
		     claim_ramdisk_page, &claim);
}

/* Disks of one controller share their requests, which go to the first of them. */
static int claim_requests(struct holder_context *ctx, uint64_t disk)
{
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses pages = { 0 };
	uint64_t set = read_field(reader, read_field(reader, disk, "gendisk.queue"),
				  "request_queue.tag_set");
	uint64_t queues = read_field(reader, set, "blk_mq_tag_set.tags");
	uint64_t count = read_field(reader, set, "blk_mq_tag_set.nr_hw_queues");
	entry_id id = open_disk(ctx, disk, KIND_BLOCK_REQUESTS, "preallocated requests");
	int err = 0;

	for (uint64_t i = 0; i < MIN(count, HARDWARE_QUEUES_MAX) && !err; i++)
		err = collect_list(reader,
				   field_address(reader, read_slot(reader, queues, i),
						 "blk_mq_tags.page_list"),
				   "page.lru", &pages);
	ARRAY_FOR_EACH(page, &pages.list)
		claim_page(ctx, id, *page);
	return err;
}

/* Every device starts with the default buffer. It is reserved at boot, and stays on that line. */
static void claim_bounce_buffer(struct holder_context *ctx, uint64_t disk)
{
	static const char path[] = "block_device.bd_device.dma_io_tlb_mem";
	struct reader *reader = ctx->reader;
	uint64_t buffer, start, end;
	entry_id id;

	if (!has_field(reader, path))
		return;
	buffer = read_field(reader, read_field(reader, disk, "gendisk.part0"), path);
	start = read_field(reader, buffer, "io_tlb_mem.defpool.start|io_tlb_mem.start");
	end = read_field(reader, buffer, "io_tlb_mem.defpool.end|io_tlb_mem.end");
	end = MIN(end >> PAGE_SHIFT, geometry_end_pfn(reader->geometry));
	id = ledger_open(ctx->ledger, LINE_KERNEL_BOOT);
	hold_as(ctx, id, KIND_SWIOTLB, "DMA bounce buffer (swiotlb)", "default");
	for (uint64_t pfn = start >> PAGE_SHIFT; pfn < end; pfn++)
		claim_page(ctx, id, geometry_struct_page(reader->geometry, pfn));
}

int hold_devices(struct holder_context *ctx)
{
	AUTO(addresses_free) struct addresses disks = { 0 };
	int err = collect_disks(ctx, &disks);

	/* The list has the newest first. From its end, a shared pool keeps its name. */
	for (size_t i = disks.list.count; i && !err; i--) {
		uint64_t disk = disks.list.items[i - 1];

		if (read_field(ctx->reader, disk, "gendisk.major") == RAMDISK_MAJOR)
			claim_ramdisk(ctx, disk);
		else
			err = claim_requests(ctx, disk);
	}
	if (disks.list.count)
		claim_bounce_buffer(ctx, disks.list.items[0]);
	return err;
}
