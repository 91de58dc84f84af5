/* SPDX-License-Identifier: MIT */
/* The order of a diff's rows. */
#pragma once

#include "analysis/diff.h"

/* Fills the table's selection, largest change first, and cuts it. Returns 0 or -ENOMEM. */
int diff_rank(struct diff_rows *table, const struct query *query);
