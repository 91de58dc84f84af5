/* SPDX-License-Identifier: MIT */
/* The steps of calibration that differ by architecture. All are built, so that all are tested. */
#pragma once

#include "machine/machine.h"

/* Both log their errors. */
struct locator {
	/* Places the direct map, given the struct pages. Reads no page that may be another's. */
	int (*direct_map)(const struct kmem *kmem, const struct calibration *calibration,
			  struct geometry *geometry);
	/* Once that is confirmed: the levels, the kernel's root and the format of entries. */
	int (*tables)(const struct kmem *kmem, const struct calibration *calibration,
		      struct geometry *geometry);
};

extern const struct locator locator_x86;
extern const struct locator locator_arm64;
