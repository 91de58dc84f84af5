/* SPDX-License-Identifier: MIT */
/* The limits that sysctls set, and the RAM that the kernel never gets. */
#pragma once

#include "model/snapshot.h"

/* Needs the snapshot's processes. `root` is "" but in tests. Returns 0 or -ENOMEM. */
int settings_describe(const char *root, struct snapshot *snapshot);
