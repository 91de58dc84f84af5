// SPDX-License-Identifier: MIT
/* A driver keeps its state behind its device, its disk or its network interface. */
#include <string.h>

#include "account/holders/deep/starts.h"
#include "account/holders/super_blocks.h"
#include "account/holders/sysfs.h"

#define DISK_NAME_BYTES 32

struct device {
	struct climb *climb;
	const char *name;
	struct chain_owner driver; /* has no name if it is not known */
};

static struct chain_owner driver_of(struct holder_context *ctx, uint64_t device)
{
	const uint64_t module =
		read_field(ctx->reader, read_field(ctx->reader, device, "device.driver"),
			   "device_driver.owner");

	if (module)
		return module_as_owner(ctx, module);
	return (struct chain_owner){ .name = device_driver_name(ctx, device),
				     .kind = CHAIN_BUILT_IN };
}

/* `operations` is its table of functions. One that is built in goes by the driver of its parent. */
static struct chain_owner driver_by_operations(struct holder_context *ctx,
					       const struct modules *modules, uint64_t operations,
					       uint64_t device)
{
	const struct module_range *range = modules_find(modules, operations);

	if (range)
		return module_as_owner(ctx, range->module);
	return driver_of(ctx, read_field(ctx->reader, device, "device.parent"));
}

static void start_at(const struct device *device, uint64_t address, unsigned int distance)
{
	struct climb *climb = device->climb;
	const struct chain_owner owner =
		climb->within ? (struct chain_owner){ .name = device->name, .kind = CHAIN_DEVICE } :
				device->driver;
	struct target target;

	if (owner.name && device->name && graph_find(climb->graph, address, &target))
		climb_start_at(climb, &target, owner,
			       names_format(climb->graph->ctx->names, "device %s", device->name),
			       distance);
}

static uint64_t virtio_state(struct holder_context *ctx, uint64_t device)
{
	struct reader *reader = ctx->reader;
	const char *bus =
		text_of_field(ctx, read_field(reader, device, "device.bus"), "bus_type.name");

	if (!bus || strcmp(bus, "virtio") != 0 || !has_field(reader, "virtio:virtio_device.priv"))
		return 0;
	return read_field(reader, field_container(reader, device, "virtio:virtio_device.dev"),
			  "virtio:virtio_device.priv");
}

static void start_at_device(struct climb *climb, const struct modules *modules, uint64_t address)
{
	struct holder_context *ctx = climb->graph->ctx;
	struct reader *reader = ctx->reader;
	const char *class =
		text_of_field(ctx, read_field(reader, address, "device.class"), "class.name");
	struct device device = { climb, device_name(ctx, address), driver_of(ctx, address) };

	if (class && strcmp(class, "net") == 0) {
		const uint64_t interface = field_container(reader, address, "net_device.dev");

		device.driver = driver_by_operations(
			ctx, modules, read_field(reader, interface, "net_device.netdev_ops"),
			address);
		start_at(&device, interface, 0);
	} else if (device.driver.name) {
		start_at(&device, read_field(reader, address, "device.driver_data"), 1);
		start_at(&device, virtio_state(ctx, address), 1);
	}
}

static void start_at_disk(struct climb *climb, const struct modules *modules, uint64_t disk)
{
	struct holder_context *ctx = climb->graph->ctx;
	struct reader *reader = ctx->reader;
	const uint64_t operations = read_field(reader, disk, "gendisk.fops");
	const uint64_t own_device =
		has_field(reader, "gendisk.part0.__dev") ?
			field_address(reader, disk, "gendisk.part0.__dev") :
			field_address(reader, read_field(reader, disk, "gendisk.part0"),
				      "block_device.bd_device");
	struct device device = { climb, NULL,
				 driver_by_operations(ctx, modules, operations, own_device) };
	char name[DISK_NAME_BYTES];

	read_string(reader, field_address(reader, disk, "gendisk.disk_name"), name, sizeof(name));
	device.name = names_add(ctx->names, name);
	/* A built-in driver with no hardware, such as md, is known only by its disks. */
	if (!device.driver.name)
		device.driver.name =
			names_format(ctx->names, "%.*s", (int)strcspn(name, "-0123456789"), name);
	start_at(&device, read_field(reader, disk, "gendisk.private_data"), 1);
	start_at(&device,
		 read_field(reader, read_field(reader, disk, "gendisk.queue"),
			    "request_queue.queuedata"),
		 1);
}

int start_at_devices(struct climb *climb, const struct modules *modules)
{
	AUTO(addresses_free) struct addresses devices = { 0 };
	AUTO(addresses_free) struct addresses disks = { 0 };
	const int err = collect_devices(climb->graph->ctx, &devices) ?:
				collect_disks(climb->graph->ctx, &disks);

	ARRAY_FOR_EACH(device, &devices.list)
		start_at_device(climb, modules, *device);
	ARRAY_FOR_EACH(disk, &disks.list)
		start_at_disk(climb, modules, *disk);
	return err;
}
