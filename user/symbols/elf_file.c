// SPDX-License-Identifier: MIT
/* Looks at what a path is before opening it, and at a header before libelf does. */
#include "symbols/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/cleanup.h"

/* Takes over `found`, the result of opening with O_PATH. */
static int reopen_if_regular(int found)
{
	AUTO(fd_close) int handle = found;
	struct stat status;
	char again[32];
	int fd;

	if (handle < 0 || fstat(handle, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -ENOEXEC;
	(void)snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
	fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

int elf_open_regular(int directory, const char *path)
{
	return reopen_if_regular(openat(directory, path, O_PATH | O_CLOEXEC));
}

int elf_open_in_root(int root, const char *path, int flags)
{
	const struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};

	return reopen_if_regular((int)syscall(SYS_openat2, root, path, &how, sizeof(how)));
}

void elf_close(Elf **elf)
{
	elf_end(*elf);
	*elf = NULL;
}

/* libelf allocates for every section at once, and only a 16-bit count of them is bounded. */
Elf *elf_start(int fd, Elf_Cmd how)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS32 ?
		    !header.narrow.e_shnum && header.narrow.e_shoff :
		    !header.wide.e_shnum && header.wide.e_shoff)
		return NULL;
	elf_version(EV_CURRENT);
	return elf_begin(fd, how, NULL);
}
