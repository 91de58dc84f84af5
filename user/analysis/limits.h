/* SPDX-License-Identifier: MIT */
/* Which limits bind, and what to do about each. docs/limits.md states the thresholds. */
#pragma once

#include "model/snapshot.h"

/*
 * Adds the limits that follow from the cgroups and the system's figures, gives all a state, and
 * lists the worst first. Returns 0, or -ENOMEM after logging it.
 */
int limits_judge(struct snapshot *snapshot);
