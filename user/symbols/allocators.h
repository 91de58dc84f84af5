/* SPDX-License-Identifier: MIT */
/* Finds the functions of glibc's malloc, jemalloc and tcmalloc in a program or library. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "bpf/user/abi.h"

struct allocator_function {
	uint64_t offset;
	enum heap_call call;
};

/* Empty when zeroed. */
struct allocator_functions {
	ARRAY(struct allocator_function) list;
	bool has_new; /* an exception cannot be thrown through the probe on its return */
};

/* Those that free come first. It finds none unless the file has both a malloc() and a free(). */
void allocator_functions_read(int fd, struct allocator_functions *out);
