/* SPDX-License-Identifier: MIT */
/* The memory of one BPF map, by its type. */
#pragma once

#include "account/holders/holder.h"

/* Names the entry, which has its holders already, and claims the map's memory. */
int bpf_map_claim(struct holder_context *ctx, entry_id id, uint64_t map);
