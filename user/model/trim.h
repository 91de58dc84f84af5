/* SPDX-License-Identifier: MIT */
/* Bounds the lists of a snapshot that grow with the machine, and keeps their sums. */
#pragma once

#include "model/snapshot.h"

#define TRIM_ROWS 200

/* The kind of a row that stands for all the smaller ones. A holding's id is "rest:LINE". */
#define TRIM_REST_KIND "rest"

bool trim_is_rest(const char *kind);

/* Empty when zeroed. */
struct trim {
	struct snapshot snapshot; /* borrows from the whole one, and from `rows` */
	struct snapshot *rows;
};

/*
 * Gives a snapshot that is not verbose, with the TRIM_ROWS largest holdings and files. The others
 * become a row for each line; `whole` need not list those files. Returns 0 or -ENOMEM.
 */
int snapshot_trim(const struct snapshot *whole, struct trim *trim);
void trim_release(struct trim *trim);
