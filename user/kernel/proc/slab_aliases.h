/* SPDX-License-Identifier: MIT */
/* SLUB merges caches of one size, and calls the result after the first. sysfs has the other names.
 */
#pragma once

#include "model/snapshot.h"

/* Sets `aliases` of the slab holdings and allocators. `root` is "" but in tests. 0 or -ENOMEM. */
int slab_aliases_add(const char *root, struct snapshot *snapshot);
