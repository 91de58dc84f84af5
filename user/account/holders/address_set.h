/* SPDX-License-Identifier: MIT */
/* Remembers the objects that a holder has met, where several references can lead to one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct holder_context;

/* Empty when zeroed. */
struct address_set {
	struct address_slot *slots;
};

/* True the first time only. Past the budget it is false, and the reader counts that as oversized.
 */
bool address_is_new(struct holder_context *ctx, struct address_set *set, uint64_t address);
void address_set_free(struct address_set *set);
