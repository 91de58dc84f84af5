/* SPDX-License-Identifier: MIT */
/* --fail-on: turns what a report says into an exit status. */
#pragma once

#include "model/snapshot.h"

/* Returns 0 or ERR_USAGE. Both take NULL for no condition. */
int fail_on_check(const char *condition);

/* Returns 0, or ERR_CONDITION_MET after saying why. */
int fail_on_judge(const char *condition, const struct snapshot *snapshot);
