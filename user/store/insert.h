/* SPDX-License-Identifier: MIT */
/* A snapshot as rows of a recording. */
#pragma once

#include "model/snapshot.h"
#include "store/database.h"

/* Adds it after the last one, within the caller's transaction. */
void insert_snapshot(struct database *db, const struct snapshot *snapshot);
