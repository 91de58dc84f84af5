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

/* Returns -ESRCH if the process has ended. */
int referenced_clear(int64_t pid, bool flush);
