/* SPDX-License-Identifier: MIT */
/* How much more memory memacct's own cgroup allows. */
#pragma once

#include <stdint.h>

/*
 * The least room under any limit from our cgroup up, counting inactive cache as room; INT64_MAX
 * if nothing limits us. `root` is "" but in tests.
 */
int64_t headroom_bytes(const char *root);
