// SPDX-License-Identifier: MIT
/* Climbs from a dentry through its parents and mounts. */
#include "account/decode/path.h"

#include <limits.h>
#include <linux/magic.h>
#include <string.h>

#define PATH_DELETED " (deleted)"
#define CUT "..."
#define STEPS_MAX PATH_BYTES

size_t path_without_deleted(const char *path)
{
	size_t length = strlen(path), note = strlen(PATH_DELETED);

	return length > note && strcmp(path + length - note, PATH_DELETED) == 0 ? length - note :
										  length;
}

bool magic_is_in_memory(uint64_t magic)
{
	return magic == TMPFS_MAGIC || magic == HUGETLBFS_MAGIC || magic == RAMFS_MAGIC;
}

void path_clear(struct path *path)
{
	path->start = path->text + sizeof(path->text) - 1;
	*path->start = '\0';
}

bool path_prepend(struct path *path, const char *text)
{
	size_t length = strlen(text);
	bool fits = length + strlen(CUT) <= (size_t)(path->start - path->text);

	if (!fits) {
		text = CUT;
		length = MIN(strlen(CUT), (size_t)(path->start - path->text));
	}
	path->start -= length;
	memcpy(path->start, text, length);
	return fits;
}

/* Writes "/name". A dentry that was freed meanwhile shows in a length that is not its name's. */
static bool read_component(struct reader *reader, uint64_t dentry, char out[NAME_MAX + 2])
{
	uint64_t length = read_field(reader, dentry, "dentry.d_name.len");

	out[0] = '/';
	return length && length <= NAME_MAX &&
	       read_bytes(reader, read_field(reader, dentry, "dentry.d_name.name"), out + 1,
			  length + 1) &&
	       strnlen(out + 1, length + 1) == length;
}

static bool is_deleted(struct reader *reader, uint64_t dentry)
{
	if (read_field(reader, dentry, "dentry.d_parent") == dentry)
		return !read_field(reader, read_field(reader, dentry, "dentry.d_inode"),
				   "inode.i_nlink");
	return !read_field(reader, dentry, "dentry.d_hash.pprev");
}

const char *path_of_dentry(struct reader *reader, uint64_t dentry, uint64_t mount, struct path *out)
{
	const char *end;

	if (!dentry)
		return NULL;
	path_clear(out);
	if (is_deleted(reader, dentry))
		path_prepend(out, PATH_DELETED);
	end = out->start;

	for (int steps = 0; steps < STEPS_MAX; steps++) {
		uint64_t parent = read_field(reader, dentry, "dentry.d_parent");
		char component[NAME_MAX + 2];

		if (mount && dentry == read_field(reader, mount, "mount.mnt.mnt_root")) {
			uint64_t above = read_field(reader, mount, "mount.mnt_parent");

			dentry = read_field(reader, mount, "mount.mnt_mountpoint");
			mount = above == mount ? 0 : above;
			if (mount)
				continue;
			parent = dentry;
		}
		if (parent == dentry && out->start != end)
			return out->start;
		if (!read_component(reader, dentry, component))
			return NULL;
		/* A root is named "/"; a memfd or a SysV segment is a root with a name. */
		if (!path_prepend(out, component + (component[1] == '/')) || parent == dentry)
			return out->start;
		dentry = parent;
	}
	return NULL;
}

const char *path_of_file(struct reader *reader, uint64_t file, struct path *out)
{
	return path_of_dentry(
		reader, read_field(reader, file, "file.f_path.dentry"),
		field_container(reader, read_field(reader, file, "file.f_path.mnt"), "mount.mnt"),
		out);
}
