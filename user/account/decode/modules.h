/* SPDX-License-Identifier: MIT */
/* The loaded modules, and where their code and data lie. */
#pragma once

#include "account/decode/containers.h"

#define MODULE_NAME_BYTES 64

struct module_range {
	uint64_t start;
	uint64_t end;
	uint64_t module; /* its struct module */
};

struct modules {
	ARRAY(struct module_range) ranges; /* ascending */
};

static inline void modules_free(struct modules *modules)
{
	ARRAY_FREE(&modules->ranges);
}

/* `head` is the kernel's list of modules. Returns 0 or -ENOMEM. */
int modules_read(struct reader *reader, uint64_t head, struct modules *out);

/* `list` has struct modules. */
int modules_read_each(struct reader *reader, const struct addresses *list, struct modules *out);

/* NULL if the address is in no module. */
const struct module_range *modules_find(const struct modules *modules, uint64_t address);

char *module_name(struct reader *reader, uint64_t module, char name[MODULE_NAME_BYTES]);
