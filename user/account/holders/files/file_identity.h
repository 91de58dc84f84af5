/* SPDX-License-Identifier: MIT */
/* What a cached file is called, what kind it is, and who keeps it. */
#pragma once

#include "account/holders/files/mounts.h"
#include "account/holders/files/segments.h"

struct file_namer {
	struct holder_context *ctx;
	struct mounts mounts;
	struct segments segments;
	int64_t longest_mapping; /* that the last file_add_references() met, in bytes */
};

int file_namer_init(struct file_namer *namer, struct holder_context *ctx);
void file_namer_destroy(struct file_namer *namer);

/* Fills in the path, kind, device, inode, size and `deleted`, and leaves the rest. */
void file_identify(struct file_namer *namer, uint64_t mapping, bool metadata,
		   struct cached_file *file);

/* Adds those who have it open, if asked those who map it, and failing both its creator. */
int file_add_references(struct file_namer *namer, uint64_t mapping, bool mappers,
			struct references *references);

/* "/run (tmpfs)", and its device as "0:25". */
const char *file_system_name(struct file_namer *namer, uint64_t super);
const char *file_system_device(struct holder_context *ctx, uint64_t super);
