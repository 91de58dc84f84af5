/* SPDX-License-Identifier: MIT */
/* Two signs of a shortage that are cheap enough to poll. `proc` is where procfs is mounted. */
#pragma once

#include <stdint.h>

/* Both count from boot, and are UNKNOWN if they cannot be read. */
int64_t pressure_oom_kills(const char *proc);
int64_t pressure_stalled_us(const char *proc);
