/* SPDX-License-Identifier: MIT */
/* How many objects of each slab cache are in use, from /proc/slabinfo. */
#pragma once

#include <stdint.h>

#include "base/array.h"

#define SLAB_NAME_BYTES 64

struct slab_cache_usage {
	char name[SLAB_NAME_BYTES];
	int64_t objects;
};

/* Empty when zeroed. */
struct slab_usage {
	ARRAY(struct slab_cache_usage) caches;
};

/* `root` is "" but in tests. Does not log. */
int slab_usage_read(const char *root, struct slab_usage *out);
/* Of all caches with this name, or UNKNOWN if there is none. */
int64_t slab_usage_objects(const struct slab_usage *usage, const char *name);
void slab_usage_free(struct slab_usage *usage);
