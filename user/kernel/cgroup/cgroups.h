/* SPDX-License-Identifier: MIT */
/* The live cgroups of a snapshot. */
#pragma once

#include "model/snapshot.h"

struct tracer;

/*
 * Adds them to the removed ones that the census found, and sorts all by path. Call it after
 * tracer_report(); `tracer` may be NULL. `root` is "" but in tests. Errors are logged.
 */
int cgroups_describe_from(const char *root, struct snapshot *snapshot, struct tracer *tracer);
int cgroups_describe(struct snapshot *snapshot, struct tracer *tracer);
