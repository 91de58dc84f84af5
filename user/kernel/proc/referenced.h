/* SPDX-License-Identifier: MIT */
/* The accessed bits in a process's page tables. Nothing here logs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether a process's TLB can be flushed without harm. The only way to is to clear its soft-dirty
 * bits, on which a checkpoint may rely, so it is harmless only on a kernel that has none.
 */
bool referenced_can_flush(void);

#define REFERENCED_PATIENCE_S 20

/* Returns -ESRCH if the process has ended, and -ETIMEDOUT after that many seconds. */
int referenced_clear(int64_t pid, bool flush);
