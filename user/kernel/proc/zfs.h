/* SPDX-License-Identifier: MIT */
/* What ZFS says of its ARC. */
#pragma once

#include "machine/counters.h"

/* Sets the two counters, which are UNKNOWN without ZFS. */
void zfs_read_arc(const char *proc, struct counters *counters);
