// SPDX-License-Identifier: MIT
/* ELF files, which any user can put in the way of `leaks`. */
#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"
#include "symbols/debug_file.h"
#include "symbols/elf_file.h"
#include "symbols/elf_symbols.h"
#include "scratch.h"
#include "target.h"

/* Where the seeds' build id leads. */
#define DEBUG_FILE "root/usr/lib/debug/.build-id/ab/cdef01.debug"

static bool run(const struct input *input)
{
	AUTO(fd_close) int fd = elf_open_regular(AT_FDCWD, input->path);
	AUTO(elf_symbols_free) struct elf_symbols *symbols = NULL;
	AUTO(fd_close) int root = -1;
	AUTO(fd_close) int debug = -1;
	AUTO(elf_close) Elf *elf = NULL;
	bool found = false;

	REQUIRE(fd >= 0);
	if (elf_symbols_read(fd, &symbols))
		return false;
	scratch_write(DEBUG_FILE, input->text, input->bytes);
	root = open(scratch_path("root").text, O_PATH | O_CLOEXEC);
	elf = elf_start(fd, ELF_C_READ);
	debug = debug_file_open(elf, "/program", root);
	if (debug >= 0)
		elf_symbols_add(symbols, debug);
	for (uint64_t offset = 0; offset < input->bytes; offset += 4) {
		const char *name = elf_symbols_find(symbols, offset);

		REQUIRE(!name || (*name && memmem(input->text, input->bytes, name, strlen(name))));
		found |= name != NULL;
	}
	return found;
}

const struct target elf_target = { "elf", run, 3000 };
