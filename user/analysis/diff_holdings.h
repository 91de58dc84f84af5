/* SPDX-License-Identifier: MIT */
/* The holdings of a diff as a reader counts them: those that changed alike are one group. */
#pragma once

#include "analysis/diff.h"
#include "analysis/holding_group.h"

/* Lists the largest change first. A group's bytes have no sign. Returns 0 or -ENOMEM. */
int diff_group_holdings(const struct diff *diff, bool gather, struct holding_groups *groups);

const struct change *diff_group_change(const struct diff *diff, const struct holding_group *group);

/* With its sign. */
int64_t diff_group_bytes(const struct holding_group *group);

/* The snapshot that a row of the diff comes from. */
const struct snapshot *diff_snapshot_of(const struct diff *diff, const struct change *change);
