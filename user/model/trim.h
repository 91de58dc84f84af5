/* SPDX-License-Identifier: MIT */
/* Bounds the lists of a snapshot that grow with the machine, and keeps their sums. */
#pragma once

#include "model/snapshot.h"

#define TRIM_ROWS 200

/* Empty when zeroed. */
struct trim {
	struct snapshot snapshot; /* borrows from the whole one, and from `rows` */
	struct snapshot *rows;
};

/*
 * Gives a snapshot that is not verbose, with the TRIM_ROWS largest holdings and files. The others
 * become a row of KIND_REST for each line, with the id "rest:LINE"; `whole` need not list those
 * files. Returns 0 or -ENOMEM.
 */
int snapshot_trim(const struct snapshot *whole, struct trim *trim);
void trim_release(struct trim *trim);
