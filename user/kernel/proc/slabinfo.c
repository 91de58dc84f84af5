// SPDX-License-Identifier: MIT
/* How many objects of each slab cache are in use, from /proc/slabinfo. */
#include "kernel/proc/slabinfo.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "kernel/proc/textfile.h"
#include "base/value.h"

static int add_cache(char *line, void *context)
{
	struct slab_usage *usage = context;
	const char *name = strsep(&line, " ");
	struct slab_cache_usage *cache;
	char *end = line;
	const int64_t objects = line ? strtoll(line, &end, 10) : 0;

	if (end == line || !textfile_is_figure(objects)) /* a heading, or nonsense */
		return 0;
	cache = ARRAY_PUSH(&usage->caches);
	if (!cache)
		return -ENOMEM;
	(void)snprintf(cache->name, sizeof(cache->name), "%s", name);
	cache->objects = objects;
	return 0;
}

int slab_usage_read(const char *root, struct slab_usage *out)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/proc/slabinfo", root);
	return textfile_each_line(path, add_cache, out);
}

int64_t slab_usage_objects(const struct slab_usage *usage, const char *name)
{
	int64_t objects = UNKNOWN;

	ARRAY_FOR_EACH(cache, &usage->caches)
		if (strcmp(cache->name, name) == 0)
			objects = MIN(MAX(objects, 0) + cache->objects, TEXTFILE_FIGURE_MAX);
	return objects;
}

void slab_usage_free(struct slab_usage *usage)
{
	ARRAY_FREE(&usage->caches);
}
