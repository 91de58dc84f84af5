/* SPDX-License-Identifier: MIT */
/* Writes a recording: an SQLite file of many snapshots. Every error is logged. */
#pragma once

#include "model/snapshot.h"

struct recording;

/*
 * Creates the file for its owner alone, or carries on in it. Refuses a symbolic link, a file that
 * is no recording or has a newer format, and with -EBUSY one that another recorder has open.
 */
int recording_open(const char *path, struct recording **out);
void recording_close(struct recording **recording);

/*
 * Adds the snapshot, whole or not at all, so a failure can be retried. Unless `full`, it stores
 * no mappings, and holdings and files as snapshot_trim() leaves them; the snapshot is not changed.
 */
int recording_append(struct recording *recording, const struct snapshot *snapshot, bool full);

/*
 * Removes, oldest first, the snapshots taken before `before_ns` (since the epoch), and then as many
 * as it takes for the file to have `max_bytes` at most. 0 turns a bound off. The last one stays.
 */
int recording_prune(struct recording *recording, int64_t before_ns, int64_t max_bytes);

/* What SQLite and the writer have allocated. */
int64_t recording_memory_bytes(const struct recording *recording);
