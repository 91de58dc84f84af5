/* SPDX-License-Identifier: MIT */
/* What renderers take for granted of a snapshot, checked for one that came from a file. */
#pragma once

#include "model/snapshot.h"

/* Both return 0, or -EBADMSG after a message that names `path` and the value. */
int validate_summary(const char *path, int64_t time_ns, const struct system *system);

/* Also puts processes and references in the order of their pids. */
int validate_snapshot(const char *path, struct snapshot *snapshot);
