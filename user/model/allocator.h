/* SPDX-License-Identifier: MIT */
/* How full the kernel's allocators are. */
#pragma once

#include "base/array.h"

struct allocator {
	const char *name;
};

struct allocators {
	ARRAY(struct allocator) rows;
};

static inline void allocators_free(struct allocators *allocators)
{
	ARRAY_FREE(&allocators->rows);
}
