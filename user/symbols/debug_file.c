// SPDX-License-Identifier: MIT
/* Looks where gdb does. A file counts only with the right build id, or else the right checksum. */
#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <zlib.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "symbols/elf_file.h"

#define BUILD_ID_BYTES_MAX 64

struct wanted {
	const void *id;
	ssize_t id_bytes; /* not positive if there is none */
	GElf_Word checksum;
};

static bool matches(int fd, const struct wanted *wanted)
{
	AUTO(elf_close) Elf *elf = elf_start(fd, ELF_C_READ);
	const void *contents;
	size_t bytes;

	if (!elf)
		return false;
	if (wanted->id_bytes > 0)
		return dwelf_elf_gnu_build_id(elf, &contents) == wanted->id_bytes &&
		       memcmp(contents, wanted->id, wanted->id_bytes) == 0;
	contents = elf_rawfile(elf, &bytes);
	return contents && crc32_z(0, contents, bytes) == wanted->checksum;
}

static int open_matching(int root, const char *path, const struct wanted *wanted)
{
	int fd = elf_open_in_root(root, path, 0);

	if (fd >= 0 && !matches(fd, wanted))
		fd_close(&fd);
	return fd < 0 ? -ENOENT : fd;
}

static int open_by_id(int root, const struct wanted *wanted)
{
	char id[2 * BUILD_ID_BYTES_MAX + 1], path[sizeof(id) + 64];

	if (wanted->id_bytes <= 0 || wanted->id_bytes > BUILD_ID_BYTES_MAX)
		return -ENOENT;
	for (ssize_t i = 0; i < wanted->id_bytes; i++)
		(void)snprintf(id + 2 * i, 3, "%02x", ((const unsigned char *)wanted->id)[i]);
	(void)snprintf(path, sizeof(path), "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
	return open_matching(root, path, wanted);
}

int debug_file_open(Elf *elf, const char *path, int root)
{
	static const char *const places[][2] = { { "", "" },
						 { "", "/.debug" },
						 { "/usr/lib/debug", "" } };
	const int folder_bytes = (int)((strrchr(path, '/') ?: path) - path);
	struct wanted wanted = { 0 };
	const char *name = dwelf_elf_gnu_debuglink(elf, &wanted.checksum);
	int fd;

	wanted.id_bytes = dwelf_elf_gnu_build_id(elf, &wanted.id);
	fd = open_by_id(root, &wanted);
	for (size_t i = 0; fd < 0 && name && i < ARRAY_SIZE(places); i++) {
		char linked[PATH_MAX];

		(void)snprintf(linked, sizeof(linked), "%s%.*s%s/%s", places[i][0], folder_bytes,
			       path, places[i][1], name);
		fd = open_matching(root, linked, &wanted);
	}
	return fd;
}

int debug_file_open_shared(Dwarf *dwarf, int root)
{
	struct wanted wanted = { 0 };
	const char *path;
	int fd;

	wanted.id_bytes = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &wanted.id);
	if (wanted.id_bytes <= 0)
		return -ENOENT;
	fd = open_by_id(root, &wanted);
	return fd < 0 ? open_matching(root, path, &wanted) : fd;
}
