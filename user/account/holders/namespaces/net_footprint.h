/* SPDX-License-Identifier: MIT */
/* What a network namespace and a network device take, which is spread over dozens of caches. */
#pragma once

#include "account/holders/objects/footprint.h"

/* Without its devices. */
void measure_net(struct footprint *footprint, uint64_t net);
void measure_net_device(struct footprint *footprint, uint64_t device);

/* The directories and tables of a ctl_table_set, which IPC and user namespaces have too. */
void measure_sysctls(struct footprint *footprint, uint64_t set);
