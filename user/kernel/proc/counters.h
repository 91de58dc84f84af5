/* SPDX-License-Identifier: MIT */
/* The kernel's own counters: meminfo, vmstat, zoneinfo and pressure. */
#pragma once

#include "machine/counters.h"

/* `proc` is where procfs is mounted. Errors are logged. */
int counters_read_from(const char *proc, struct counters *out);
/* `block` is sysfs's folder of disks. */
int counters_add_zram(const char *block, struct counters *counters);
/* Both from this machine, and its number of CPUs. */
int counters_read(struct counters *out);
/* Makes do with meminfo, as a sandbox may have no more. */
int counters_read_any(struct counters *out);

/* Single counters, cheap enough to poll. Neither logs. */
int64_t counters_available_bytes(void);
int64_t counters_oom_kills(const char *proc); /* since boot, or UNKNOWN */
