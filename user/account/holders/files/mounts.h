/* SPDX-License-Identifier: MIT */
/* Paths of files that no one has open, through a mount of their file system. */
#pragma once

#include "account/holders/holder.h"
#include "account/decode/path.h"

/* Remembers each file system's mounts. Empty when zeroed. */
struct mounts {
	struct mounted *by_super;
};

void mounts_free(struct mounts *mounts);

/* Appends the mounts of a super_block, in all namespaces. */
int collect_mounts(struct reader *reader, uint64_t super, struct addresses *out);

/* Prefers a mount in our own namespace. NULL if the dentry has no path. */
const char *mounts_path(struct holder_context *ctx, struct mounts *mounts, uint64_t dentry,
			struct path *out);
