/* SPDX-License-Identifier: MIT */
/* Which PFNs are online RAM, and on which node. */
#pragma once

#include "machine/counters.h"
#include "machine/geometry.h"

/*
 * Replaces the geometry's `ram` and `image`. `root` is "" but in tests, where it is the folder
 * that holds proc/ and sys/. Errors are logged.
 */
int ram_read(const char *root, const struct counters *counters, struct geometry *geometry);

/* The size of the kernel as loaded; UNKNOWN where /proc/iomem hides its addresses. */
int64_t ram_image_bytes(const char *root);
