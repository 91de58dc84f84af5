/* SPDX-License-Identifier: MIT */
/* The kernel's allocators, from /proc and /sys. */
#pragma once

#include "model/snapshot.h"

/* Adds to the rows that the census made. `root` is "" but in tests. Errors are logged. */
int allocators_describe_from(const char *root, struct snapshot *snapshot);
int allocators_describe(struct snapshot *snapshot);
