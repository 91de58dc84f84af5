/* SPDX-License-Identifier: MIT */
/*
 * Finds the BTF and the exported symbols among the kernel's constants, for a kernel whose kallsyms
 * lists only functions.
 */
#pragma once

#include "kernel/dump/memory.h"

struct export
{
	uint64_t address;
	uint64_t name;
	uint32_t hash; /* of the name */
};

struct exports {
	ARRAY(struct export) list;
};

/* The address of the first BTF header from `start` on, or 0. */
uint64_t constants_find_btf(struct dump_memory *memory, uint64_t start);

/* The size of the BTF that has its header there, or 0 if none has. */
size_t constants_btf_bytes(struct dump_memory *memory, uint64_t address);

/* Leaves the list empty if it finds no table between the two addresses. Returns 0 or -ENOMEM. */
int exports_find(struct dump_memory *memory, uint64_t start, uint64_t end, struct exports *out);

/* 0 if there is none. */
uint64_t exports_address(const struct exports *exports, struct dump_memory *memory,
			 const char *name);
