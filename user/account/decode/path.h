/* SPDX-License-Identifier: MIT */
/* Names of files, from the kernel's dentries. No file system is asked, so none can hang us. */
#pragma once

#include "account/decode/reader.h"

#define PATH_BYTES 4096

/* Filled from the end. A path that does not fit loses its start to "...". */
struct path {
	char text[PATH_BYTES + 32];
	char *start;
};

/*
 * As /proc shows it, but from the root of the file's mount namespace. Each returns a pointer into
 * `out`, or NULL if there is no file or it changed under us.
 */
const char *path_of_file(struct reader *reader, uint64_t file, struct path *out);

/* `mount` is a struct mount; with 0, the path is from the root of the file system. */
const char *path_of_dentry(struct reader *reader, uint64_t dentry, uint64_t mount,
			   struct path *out);

/* The length of a path, less the note that its file is deleted. */
size_t path_without_deleted(const char *path);

/* Which type of file system an inode is on, as in <linux/magic.h>. */
static inline uint64_t inode_magic(struct reader *reader, uint64_t inode)
{
	return read_field(reader, read_field(reader, inode, "inode.i_sb"), "super_block.s_magic");
}

/* Whether the file system has no disk behind it: tmpfs, ramfs or hugetlbfs. */
bool magic_is_in_memory(uint64_t magic);

static inline bool inode_is_in_memory(struct reader *reader, uint64_t inode)
{
	return magic_is_in_memory(inode_magic(reader, inode));
}

/* Whether it is in no directory, as for a memfd, a pipe or the root of a file system. */
static inline bool dentry_is_nameless(struct reader *reader, uint64_t dentry)
{
	return dentry && read_field(reader, dentry, "dentry.d_parent") == dentry;
}

void path_clear(struct path *path);
/* False if it does not fit. */
bool path_prepend(struct path *path, const char *text);
