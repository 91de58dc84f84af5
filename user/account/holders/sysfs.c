// SPDX-License-Identifier: MIT
/* Each folder at the top of sysfs is a kset, which lists its members. */
#include "account/holders/sysfs.h"

#include <linux/magic.h>
#include <string.h>

#include "account/holders/super_blocks.h"

#define TEXT_BYTES 64

const char *text_of_field(struct holder_context *ctx, uint64_t object, const char *path)
{
	char text[TEXT_BYTES];

	read_string(ctx->reader, read_field(ctx->reader, object, path), text, sizeof(text));
	return *text ? names_add(ctx->names, text) : NULL;
}

uint64_t sysfs_root(struct holder_context *ctx)
{
	struct reader *reader = ctx->reader;
	const uint64_t info =
		read_field(reader, super_block_by_magic(ctx, SYSFS_MAGIC), "super_block.s_fs_info");

	return info ? read_field(reader, read_field(reader, info, "kernfs_super_info.root"),
				 "kernfs_root.kn") :
		      0;
}

static int collect_members(struct holder_context *ctx, const char *folder, const char *link,
			   struct addresses *out)
{
	struct reader *reader = ctx->reader;
	AUTO(addresses_free) struct addresses nodes = { 0 };
	const uint64_t root = sysfs_root(ctx);
	int err = root ? collect_rbtree(reader,
					field_address(reader, root, "kernfs_node.dir.children"),
					"kernfs_node.rb", &nodes) :
			 0;

	ARRAY_FOR_EACH(node, &nodes.list) {
		const uint64_t set = field_container(
			reader, read_field(reader, *node, "kernfs_node.priv"), "kset.kobj");

		if (!err &&
		    strcmp(text_of_field(ctx, *node, "kernfs_node.name") ?: "", folder) == 0)
			err = collect_list(reader, field_address(reader, set, "kset.list"), link,
					   out);
	}
	return err;
}

int collect_modules(struct holder_context *ctx, struct modules *out)
{
	AUTO(addresses_free) struct addresses modules = { 0 };
	int err;

	if (!has_field(ctx->reader, "module.list"))
		return 0;
	err = collect_members(ctx, "module", "module_kobject.kobj.entry", &modules);
	/* Built-in code is listed too, but has no struct module. */
	read_fields(ctx->reader, modules.list.items, modules.list.count, "module_kobject.mod");
	addresses_make_set(&modules);
	return err ?: modules_read_each(ctx->reader, &modules, out);
}

int collect_devices(struct holder_context *ctx, struct addresses *out)
{
	return collect_members(ctx, "devices", "device.kobj.entry", out);
}

const char *device_name(struct holder_context *ctx, uint64_t device)
{
	return text_of_field(ctx, device, "device.kobj.name");
}

const char *device_driver_name(struct holder_context *ctx, uint64_t device)
{
	const uint64_t driver = read_field(ctx->reader, device, "device.driver");
	const uint64_t module = read_field(ctx->reader, driver, "device_driver.owner");
	char name[MODULE_NAME_BYTES];

	return module ? names_add(ctx->names, module_name(ctx->reader, module, name)) :
			text_of_field(ctx, driver, "device_driver.name");
}
