/* SPDX-License-Identifier: MIT */
/* The parts of a vCPU that depend on the architecture. */
#pragma once

#include "account/holders/holder.h"

/* Does nothing for a kernel of another architecture. */
void claim_x86_vcpu(struct holder_context *ctx, entry_id id, uint64_t vcpu);
