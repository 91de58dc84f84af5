/* SPDX-License-Identifier: MIT */
/* A kernel crash dump, opened far enough to read its objects by name. Errors are logged. */
#pragma once

#include "account/decode/containers.h"
#include "account/decode/modules.h"
#include "base/value.h"
#include "kernel/dump/constants.h"
#include "kernel/dump/kallsyms.h"
#include "kernel/types.h"

struct dump {
	const char *path;
	struct dump_memory memory;
	struct kallsyms *kallsyms;
	struct exports exports; /* only if kallsyms has no variables */
	struct modules modules;
	struct types *types;
	struct kmem kmem;
	/* Nothing in a dump is unsafe to touch, so this reader takes every address for RAM. */
	struct reader reader;
	ARRAY(uint64_t) cpu_offsets; /* of the per-CPU data of each possible CPU */
};

int dump_open(const char *path, struct dump **out);
void dump_close(struct dump **dump);

/* What it takes beside its types. */
int64_t dump_memory_bytes(const struct dump *dump);

/* The address of a function or variable, also as "module:name"; 0 if it is not known. */
uint64_t dump_symbol(struct dump *dump, const char *name);

/* A variable of type long or int that holds a size or a count, or else UNKNOWN. */
int64_t dump_long(struct dump *dump, const char *name);
int64_t dump_int(struct dump *dump, const char *name);

/* Likewise a field. */
int64_t dump_figure(struct dump *dump, uint64_t object, const char *path);

/* A per-CPU signed number of that size, added up. */
int64_t dump_sum_cpus(struct dump *dump, uint64_t address, size_t bytes);
