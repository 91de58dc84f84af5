/* SPDX-License-Identifier: MIT */
/* Bounds the lists of a snapshot that grow with the machine, and keeps their sums. */
#pragma once

#include "model/snapshot.h"

#define TRIM_ROWS 200

/* The kind of a row that stands for all the smaller ones. A holding's id is "rest:LINE". */
#define TRIM_REST_KIND "rest"

/*
 * Keeps the TRIM_ROWS largest holdings and files. The other holdings become a row for each line,
 * and the other files one row. Sets `trimmed` if any went. Returns 0 or -ENOMEM.
 */
int snapshot_trim(struct snapshot *snapshot);
