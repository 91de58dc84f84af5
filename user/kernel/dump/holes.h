/* SPDX-License-Identifier: MIT */
/* The physical addresses that an ELF dump's segments cover, but for which the file has no bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct hole {
	uint64_t start;
	uint64_t end; /* exclusive */
};

struct holes {
	ARRAY(struct hole) list;
};

/* An empty one is ignored. Returns 0 or -ENOMEM. */
int holes_add(struct holes *holes, uint64_t start, uint64_t end);

/* Call it after the last is added. They may overlap, as the kernel's image has a second segment. */
void holes_merge(struct holes *holes);

bool holes_contain(const struct holes *holes, uint64_t physical);
