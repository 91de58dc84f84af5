/* SPDX-License-Identifier: MIT */
/* The live cgroups of a snapshot. */
#pragma once

#include "model/snapshot.h"
#include "model/traced_cgroups.h"

/*
 * Adds them to the removed ones that the census found, and sorts all by path. `traced` is NULL
 * unless the snapshot is traced. `root` is "" but in tests. Errors are logged.
 */
int cgroups_describe_from(const char *root, struct snapshot *snapshot,
			  const struct traced_cgroups *traced);
int cgroups_describe(struct snapshot *snapshot, const struct traced_cgroups *traced);
