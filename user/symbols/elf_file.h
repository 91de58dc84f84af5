/* SPDX-License-Identifier: MIT */
/* Opens files that nobody vouches for. Nothing here logs. */
#pragma once

#include <libelf.h>

/* Opens only a regular file, so that no FIFO blocks and no device notices. Or a negative errno. */
int elf_open_regular(int directory, const char *path);

/* The same for a path in another process's root, which no link leads out of. */
int elf_open_in_root(int root, const char *path, int flags);

/* NULL unless it is ELF. With ELF_C_READ_MMAP, a file that shrinks kills the process. */
Elf *elf_start(int fd, Elf_Cmd how);
void elf_close(Elf **elf);
