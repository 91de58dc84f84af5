/* SPDX-License-Identifier: MIT */
/* The kernel's symbols in /proc/kallsyms, for kernels whose BPF cannot name an address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct function_name {
	uint64_t address;
	size_t name; /* an offset in `text` */
};

/* Empty when zeroed. */
struct function_names {
	bool loaded;
	ARRAY(struct function_name) list; /* by address */
	ARRAY(char) text;
};

/* As the kernel's %ps. The first call reads the file. */
bool function_names_find(struct function_names *names, uint64_t address, char *name,
			 size_t name_bytes);

/* Of a symbol of the image, or 0. */
uint64_t function_names_address(struct function_names *names, const char *name);

void function_names_free(struct function_names *names);
