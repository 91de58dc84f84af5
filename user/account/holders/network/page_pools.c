// SPDX-License-Identifier: MIT
/* Pages that the sweep knew for the network's, and that no socket has claimed. */
#include "account/holders/network/sock.h"

#define DEVICE_NAME_BYTES 64

/* The interface where the pool records one, else the device that it maps pages for, else NULL. */
static const char *pool_device(struct holder_context *ctx, uint64_t pool)
{
	struct reader *reader = ctx->reader;
	uint64_t interface = has_field(reader, "page_pool.slow.netdev") ?
				     read_field(reader, pool, "page_pool.slow.netdev") :
				     0;
	uint64_t device = read_field(reader, pool, "page_pool.p.dev");
	char name[DEVICE_NAME_BYTES];

	read_string(reader,
		    interface ? field_address(reader, interface, "net_device.name") :
				read_field(reader, device, "device.kobj.name"),
		    name, sizeof(name));
	if (!name[0])
		return NULL;
	return names_format(ctx->names, "%s%s", name,
			    net_suffix(ctx, read_field(reader, interface, "net_device.nd_net")));
}

/* A device has a pool for each queue. They share an id, and so become one holding. */
static void hold_page_pool(struct holder_context *ctx, entry_id id, uint64_t pool)
{
	const char *device = pool_device(ctx, pool);

	if (device)
		hold_as(ctx, id, KIND_PAGE_POOL,
			names_format(ctx->names, "receive buffers of %s", device), "%s", device);
	else
		hold_as(ctx, id, KIND_PAGE_POOL, "receive buffers of no one device", "no device");
}

int hold_page_pools(struct holder_context *ctx)
{
	for (entry_id id = 1; id < ctx->ledger->entries.count; id++) {
		const struct entry *entry = ledger_entry(ctx->ledger, id);

		if (entry->pool == POOL_PAGE_POOL)
			hold_page_pool(ctx, id, entry->key);
		else if (entry->pool == POOL_TASK_FRAG)
			hold_as(ctx, id, KIND_TASK_FRAG,
				"sent data that no socket was seen to hold", "other");
	}
	return 0;
}
