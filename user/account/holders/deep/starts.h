/* SPDX-License-Identifier: MIT */
/* Where the climbs begin: at what is known to be a module's, a device's or the kernel's own. */
#pragma once

#include "account/decode/modules.h"
#include "account/holders/deep/climb.h"

/* Modules' data, what points into modules, and the kernel's variables. */
void start_at_modules(struct climb *climb, const struct modules *modules);

/* What devices point to, as their driver's; or, if the climb is within another, as their own. */
int start_at_devices(struct climb *climb, const struct modules *modules);

struct chain_owner module_as_owner(struct holder_context *ctx, uint64_t module);
