/* SPDX-License-Identifier: MIT */
/* The functions of an ELF file that nobody vouches for, by file offset. Nothing here logs. */
#pragma once

#include <stdint.h>

/* A larger table of symbols or of their names is ignored. */
#define ELF_TABLE_BYTES_MAX ((uint64_t)256 << 20)

struct elf_symbols;

/* Opens only a regular file, so that no FIFO blocks and no device notices. Or a negative errno. */
int elf_open_regular(int directory, const char *path);

/* Returns -ENOEXEC unless it is ELF, or -ENOMEM. Damaged tables are left out. */
int elf_symbols_read(int fd, struct elf_symbols **out);
void elf_symbols_free(struct elf_symbols **symbols);

/* Adds the separate debug file below `root`, if one has the same build id; else -ENOENT. */
int elf_symbols_add_debug(struct elf_symbols *symbols, int root);

/* NULL if no function covers the offset. */
const char *elf_symbols_find(const struct elf_symbols *symbols, uint64_t offset);
