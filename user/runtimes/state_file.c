// SPDX-License-Identifier: MIT
/* Opens state files with care, and has json-c parse them. */
#include "runtimes/state_file.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "kernel/proc/mountinfo.h"
#include "kernel/proc/textfile.h"

/* A FIFO in the file's place must not make us wait. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

static struct json_object *parse(int fd, const uid_t *owner)
{
	AUTO(memory_free) char *text = NULL;
	struct stat status;
	ssize_t bytes;

	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    status.st_size > STATE_FILE_MAX_BYTES || (owner && status.st_uid != *owner))
		return NULL;
	text = malloc(status.st_size + 1);
	bytes = text ? read(fd, text, status.st_size) : -1;
	if (bytes < 0)
		return NULL;
	text[bytes] = '\0';
	return json_tokener_parse(text);
}

struct json_object *state_file_read(const char *path_format, ...)
{
	AUTO(fd_close) int fd = -1;
	char path[PATH_MAX];
	va_list args;

	va_start(args, path_format);
	if (vsnprintf(path, sizeof(path), path_format, args) < (int)sizeof(path))
		fd = open(path, OPEN_FLAGS);
	va_end(args);
	return parse(fd, NULL);
}

/* The mount that a path lies in. */
struct enclosing {
	const char *path;
	size_t length; /* of the mount point, without a last slash */
	bool local;
};

static bool is_local(const char *type)
{
	static const char *const types[] = { "ext2", "ext3",	 "ext4",  "xfs",  "btrfs",
					     "zfs",  "bcachefs", "tmpfs", "f2fs", "overlay" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (strcmp(type, types[i]) == 0)
			return true;
	return false;
}

static int try_mount(char *line, void *context)
{
	struct enclosing *enclosing = context;
	struct mount_line mount;
	size_t length;

	if (!mountinfo_parse(line, &mount))
		return 0;
	length = strcmp(mount.directory, "/") == 0 ? 0 : strlen(mount.directory);
	if (length >= enclosing->length && strncmp(enclosing->path, mount.directory, length) == 0 &&
	    enclosing->path[length] == '/')
		*enclosing = (struct enclosing){ enclosing->path, length, is_local(mount.type) };
	return 0;
}

struct json_object *state_file_read_as(uid_t owner, const char *root, const char *path)
{
	const struct open_how how = { .flags = OPEN_FLAGS, .resolve = RESOLVE_NO_XDEV };
	struct enclosing enclosing = { .path = path };
	AUTO(fd_close) int mount = -1;
	AUTO(fd_close) int fd = -1;
	char text[PATH_MAX];

	(void)snprintf(text, sizeof(text), "%s/proc/self/mountinfo", root);
	if (textfile_each_line(text, try_mount, &enclosing) || !enclosing.local)
		return NULL;
	(void)snprintf(text, sizeof(text), "%s%.*s/", root, (int)enclosing.length, path);
	mount = open(text, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (mount >= 0)
		fd = (int)syscall(SYS_openat2, mount, path + enclosing.length + 1, &how,
				  sizeof(how));
	return parse(fd, &owner);
}

const char *state_text(const struct json_object *object, const char *key)
{
	struct json_object *value = json_object_object_get(object, key);

	return json_object_get_string_len(value) ? json_object_get_string(value) : NULL;
}
