/* SPDX-License-Identifier: MIT */
/* The kernel's own counters: meminfo, vmstat, zoneinfo and pressure. */
#pragma once

#include "model/counters.h"

/* `proc` is where procfs is mounted. Errors are logged. */
int counters_read_from(const char *proc, struct counters *out);
/* The same from /proc, with what sysfs adds: zram devices and the number of CPUs. */
int counters_read(struct counters *out);
