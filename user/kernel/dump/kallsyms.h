/* SPDX-License-Identifier: MIT */
/* The symbols of the dumped kernel's image. */
#pragma once

#include "kernel/dump/memory.h"

#define KALLSYMS_NAME_BYTES 512

struct kallsyms;

/* Logs errors. */
int kallsyms_load(struct dump_memory *memory, const char *path, struct kallsyms **out);
void kallsyms_free(struct kallsyms **kallsyms);
int64_t kallsyms_memory_bytes(const struct kallsyms *kallsyms);

/* 0 if there is none. Variables are listed only with CONFIG_KALLSYMS_ALL. */
uint64_t kallsyms_address(const struct kallsyms *kallsyms, const char *name);

/* The symbol at or before an address in the image. */
bool kallsyms_name(const struct kallsyms *kallsyms, uint64_t address, char *name,
		   size_t name_bytes);
