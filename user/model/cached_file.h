/* SPDX-License-Identifier: MIT */
/* A file with pages in the page cache. Sizes are bytes. */
#pragma once

#include <stdbool.h>

#include "model/holding.h"

struct cached_file {
	const char *path;   /* or "device 8:1 inode 12" where no name survives */
	const char *kind;   /* as for its holding: file, tmpfs, memfd, sysv, shmem or metadata */
	const char *device; /* "major:minor" */
	int64_t inode;
	int64_t size;
	int64_t cached;
	int64_t mapped;
	int64_t dirty;
	const char *cgroup; /* that is charged for most of it */
	bool deleted;
	bool estimated; /* memory was too short to count all of its pages */
	struct references references;
};
