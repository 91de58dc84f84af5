// SPDX-License-Identifier: MIT
/*
 * The GPU buffers that a process has handles to, as far as they are in RAM: in shared memory, or
 * in pages of TTM. A buffer that several share goes to the first.
 */
#include <inttypes.h>

#include "account/holders/files/open_files.h"
#include "account/holders/sysfs.h"

struct client {
	struct holder_context *ctx;
	const struct open_object *object;
	uint64_t device; /* its drm_device */
};

static entry_id open_buffers(const struct client *client, enum line line)
{
	struct holder_context *ctx = client->ctx;
	struct reader *reader = ctx->reader;
	const uint64_t driver = read_field(reader, client->device, "drm:drm_device.driver");
	const uint64_t module =
		read_field(reader, read_field(reader, client->object->file, "file.f_op"),
			   "file_operations.owner");
	const entry_id id = ledger_open(ctx->ledger, line);
	struct holding *holding = holding_of(ctx, id);
	char name[MODULE_NAME_BYTES];

	holding->module = module ? names_add(ctx->names, module_name(reader, module, name)) :
				   text_of_field(ctx, driver, "drm:drm_driver.name");
	holding->device = open_device_name(reader, ctx->names, client->object, 0);
	if (references_add_openers(&holding->references, ctx, client->object))
		ctx->ledger->exhausted = true;
	hold_as(ctx, id, KIND_GEM,
		names_format(ctx->names, "GPU buffers of %s (%s)", holding->module ?: "a driver",
			     holding->device),
		"%s:%" PRId64 ":%s", holding->device,
		holding->references.list.count ? (int64_t)holding->references.list.items->pid : 0,
		line == LINE_CACHE_SHMEM ? "shmem" : "ttm");
	return id;
}

/* A buffer of TTM starts with the GEM object, and shares the device's table of offsets. */
static uint64_t ttm_pages_of(const struct client *client, uint64_t buffer)
{
	struct reader *reader = client->ctx->reader;
	const uint64_t failures = reader->failures;
	bool is_ttm;

	if (!has_field(reader, "ttm:ttm_device.vma_manager"))
		return 0;
	is_ttm = read_field(reader, read_field(reader, buffer, "ttm:ttm_buffer_object.bdev"),
			    "ttm:ttm_device.vma_manager") ==
		 read_field(reader, client->device, "drm:drm_device.vma_offset_manager");
	reader->failures = failures;
	return is_ttm ? read_field(reader, buffer, "ttm:ttm_buffer_object.ttm") : 0;
}

static void claim_ttm_pages(struct holder_context *ctx, entry_id id, uint64_t pages)
{
	const int64_t before = holding_of(ctx, id)->bytes;

	claim_pages(ctx, id, read_field(ctx->reader, pages, "ttm:ttm_tt.pages"),
		    read_field(ctx->reader, pages, "ttm:ttm_tt.num_pages"));
	holding_of(ctx, id)->count += holding_of(ctx, id)->bytes > before;
	ctx->ttm_bytes += holding_of(ctx, id)->bytes - before;
}

static int claim_client(struct client *client)
{
	struct holder_context *ctx = client->ctx;
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses buffers = { 0 };
	const uint64_t file = read_field(reader, client->object->file, "file.private_data");
	entry_id shmem = 0, ttm = 0;
	int err = collect_xarray(
		reader, field_address(reader, file, "drm:drm_file.object_idr.idr_rt"), &buffers);

	client->device = read_field(reader, read_field(reader, file, "drm:drm_file.minor"),
				    "drm:drm_minor.dev");
	ARRAY_FOR_EACH(buffer, &buffers.list) {
		const uint64_t backing = read_field(reader, *buffer, "drm:drm_gem_object.filp");
		const uint64_t pages = ttm_pages_of(client, *buffer);
		struct gem_file *noted;

		if (pages) {
			ttm = ttm ?: open_buffers(client, LINE_KERNEL_DRIVERS);
			claim_ttm_pages(ctx, ttm, pages);
		}
		if (!backing || ctx->gem_files.count >= reader->items_max)
			continue;
		shmem = shmem ?: open_buffers(client, LINE_CACHE_SHMEM);
		noted = ARRAY_PUSH(&ctx->gem_files);
		if (!noted)
			return -ENOMEM;
		*noted = (struct gem_file){ read_field(reader, backing, "file.f_mapping"), shmem };
	}
	return err;
}

int hold_gem_buffers(struct holder_context *ctx)
{
	int err = 0;

	ARRAY_FOR_EACH(object, &ctx->open_objects)
		if (!err && (object->major == DRM_MAJOR || object->major == ACCEL_MAJOR) &&
		    field_bytes(ctx->reader, "drm:drm_file"))
			err = claim_client(&(struct client){ .ctx = ctx, .object = object });
	ARRAY_SORT_BY_FIRST_WORD(&ctx->gem_files);
	return err;
}
