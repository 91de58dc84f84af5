/* SPDX-License-Identifier: MIT */
/* What a reader must know about the two snapshots of a diff. */
#pragma once

#include "analysis/diff.h"

/* After the tables are compared. Returns 0 or -ENOMEM. */
int diff_add_notes(struct diff *diff);
