/* SPDX-License-Identifier: MIT */
/* How many CPUs this process can keep busy, which is at least one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* By the limits of its cgroup and those above; INT64_MAX without any. `root` is "" but in tests. */
int64_t cpu_quota(const char *root);

/* By that and its affinity. */
size_t cpu_allowance(void);
