/* SPDX-License-Identifier: MIT */
/* Finds separate debug information below a root. Both return a file descriptor, or -ENOENT. */
#pragma once

#include <elfutils/libdw.h>

/* By build id, and then by .gnu_debuglink. `path` is the ELF file's own. */
int debug_file_open(Elf *elf, const char *path, int root);

/* The file that dwz has moved shared entries to. */
int debug_file_open_shared(Dwarf *dwarf, int root);
