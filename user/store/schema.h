/* SPDX-License-Identifier: MIT */
/*
 * The tables of a recording. Each is named stored_NAME, is keyed by `snapshot` first, and holds
 * text as ids of `names`. The view NAME shows it as plain rows. docs/recordings.md has the rest.
 */
#pragma once

#include "model/column.h"
#include "store/database.h"

/* The `node` of the lines of the whole machine. */
#define SCHEMA_MACHINE (-1)

/*
 * A library can be mapped by every process, so a row of references stands for all processes that
 * hold in one way among this many neighbours: bit N of `mask` is the one at position `first` + N.
 */
#define SCHEMA_MASK_BITS 63

bool schema_has_column(const struct column *column);
struct column_text schema_column_name(const struct column *column);

/* Makes an empty database a recording. */
void schema_create(struct database *db);

/* Adds the columns that an earlier version did not have. */
void schema_upgrade(struct database *db);

/* Deletes the snapshots up to and including this one, and the names that only they used. */
void schema_delete_through(struct database *db, int64_t snapshot);

struct list;

/* Whether the file is from before that list was added, and has not been upgraded. */
bool schema_lacks_list(struct database *db, const struct list *list);
