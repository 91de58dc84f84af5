/* SPDX-License-Identifier: MIT */
/* Repeats a census that the machine upset, and notes why and at what cost. */
#pragma once

#include "model/snapshot.h"

#define RETAKE_ATTEMPTS_MAX 3

/* Fills an empty snapshot. Sets `split` if the kernel split a huge page meanwhile. */
typedef int (*census_attempt)(void *context, struct snapshot *snapshot, bool *split);

/* The last of at most `attempts` is kept, whatever upset it. Errors are logged. */
int retake_until_steady(census_attempt attempt, void *context, int attempts, struct snapshot **out);
