/* SPDX-License-Identifier: MIT */
/* The lists of modules and devices, reached without symbols through sysfs. */
#pragma once

#include "account/decode/modules.h"
#include "account/holders/holder.h"

/* The kernfs_node at the top of sysfs, or 0 if that is not mounted anywhere. */
uint64_t sysfs_root(struct holder_context *ctx);

int collect_modules(struct holder_context *ctx, struct modules *out);

/* Appends every struct device. */
int collect_devices(struct holder_context *ctx, struct addresses *out);

/* Each is NULL if there is none. */
const char *device_name(struct holder_context *ctx, uint64_t device);
/* The module of a device's driver, or the driver's own name if that is built in. */
const char *device_driver_name(struct holder_context *ctx, uint64_t device);

/* The text that a field points to, or NULL. */
const char *text_of_field(struct holder_context *ctx, uint64_t object, const char *path);
