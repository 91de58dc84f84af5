/* SPDX-License-Identifier: MIT */
/* The slab caches in /proc/slabinfo. Nothing here logs, and `root` is "" but in tests. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "survey/allocator_facts.h"

/* A result other than 0 ends the reading. So does an impossible figure, with -ERANGE. */
typedef int (*slab_cache_visitor)(const struct slab_cache *cache, void *context);
int slabinfo_each_cache(const char *root, slab_cache_visitor visit, void *context);

/* Empty when zeroed. */
struct slab_usage {
	ARRAY(struct slab_cache) caches;
};

int slab_usage_read(const char *root, struct slab_usage *out);
/* The objects in use of all caches with this name, or UNKNOWN if there is none. */
int64_t slab_usage_objects(const struct slab_usage *usage, const char *name);
void slab_usage_free(struct slab_usage *usage);
