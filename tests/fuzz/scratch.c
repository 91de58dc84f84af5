// SPDX-License-Identifier: MIT
/* Files in a temporary folder, by default in memory, since the recorder syncs every write. */
#include "scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "target.h"

static char folder[PATH_MAX];

static void remove_folder(void)
{
	scratch_remove("");
}

struct scratch_path scratch_path(const char *name)
{
	struct scratch_path path;

	if (!folder[0]) {
		(void)snprintf(folder, sizeof(folder), "%s/memacct-fuzz-XXXXXX",
			       getenv("TMPDIR") ?: "/dev/shm");
		REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
	}
	REQUIRE(snprintf(path.text, sizeof(path.text), "%s/%s", folder, name) < PATH_MAX);
	return path;
}

bool scratch_try_write(const char *name, const void *data, size_t bytes)
{
	struct scratch_path path = scratch_path(name);
	AUTO(fd_close) int fd = -1;

	for (char *at = path.text + strlen(folder) + 1; (at = strchr(at, '/')); *at++ = '/') {
		*at = '\0';
		(void)mkdir(path.text, S_IRWXU);
	}
	fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
	return fd >= 0 && write(fd, data, bytes) == (ssize_t)bytes;
}

struct scratch_path scratch_write(const char *name, const void *data, size_t bytes)
{
	REQUIRE(scratch_try_write(name, data, bytes));
	return scratch_path(name);
}

struct scratch_path scratch_copy(const char *name, const char *from)
{
	size_t bytes;
	AUTO(memory_free) char *contents = file_contents(from, &bytes);

	return scratch_write(name, contents, bytes);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

void scratch_remove(const char *name)
{
	(void)nftw(scratch_path(name).text, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *file_contents(const char *path, size_t *bytes)
{
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	char *contents;

	REQUIRE(fd >= 0 && fstat(fd, &status) == 0);
	contents = calloc(status.st_size + 1, 1);
	REQUIRE(contents && read(fd, contents, status.st_size) == status.st_size);
	if (bytes)
		*bytes = status.st_size;
	return contents;
}
