/* SPDX-License-Identifier: MIT */
/* The functions of an ELF file that nobody vouches for, by file offset. Nothing here logs. */
#pragma once

#include <stdint.h>

/* A larger table of symbols or of their names is ignored. */
#define ELF_TABLE_BYTES_MAX ((uint64_t)256 << 20)

struct elf_symbols;

/* Returns -ENOEXEC unless it is ELF, or -ENOMEM. Damaged tables are left out. */
int elf_symbols_read(int fd, struct elf_symbols **out);
void elf_symbols_free(struct elf_symbols **symbols);

/* Adds those of its separate debug file. */
int elf_symbols_add(struct elf_symbols *symbols, int debug_fd);

/* NULL if no function covers the offset. */
const char *elf_symbols_find(const struct elf_symbols *symbols, uint64_t offset);

typedef void (*function_visitor)(void *context, const char *name, uint64_t offset);

/* By ascending address. */
void elf_symbols_each(const struct elf_symbols *symbols, function_visitor visit, void *context);
