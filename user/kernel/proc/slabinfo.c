// SPDX-License-Identifier: MIT
/* Parses /proc/slabinfo. */
#include "kernel/proc/slabinfo.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/value.h"
#include "kernel/proc/textfile.h"

/* The columns are counted from the end, because a cache's name can hold spaces. */
#define WORDS_AFTER_NAME 15

struct reading {
	slab_cache_visitor visit;
	void *context;
};

static int parse_cache(char *line, void *context)
{
	const struct reading *reading = context;
	struct slab_cache cache = { 0 };
	int64_t *const figures[] = { &cache.active_objects, &cache.objects, &cache.object_bytes,
				     &cache.objects_per_slab, &cache.pages_per_slab };
	char *words[TEXTFILE_WORDS_MAX];
	const size_t count = line[0] == '#' ? 0 : textfile_split_words(line, words);

	if (count <= WORDS_AFTER_NAME)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		*figures[i] = strtoll(words[count - WORDS_AFTER_NAME + i], NULL, 10);
		if (!value_is_figure(*figures[i]))
			return -ERANGE;
	}
	for (size_t i = 0; i + 1 < count - WORDS_AFTER_NAME; i++)
		words[i][strlen(words[i])] = ' ';
	(void)snprintf(cache.name, sizeof(cache.name), "%s", words[0]);
	return cache.objects_per_slab ? reading->visit(&cache, reading->context) : 0;
}

int slabinfo_each_cache(const char *root, slab_cache_visitor visit, void *context)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/proc/slabinfo", root);
	return textfile_each_line(path, parse_cache, &(struct reading){ visit, context });
}

static int keep_cache(const struct slab_cache *cache, void *usage)
{
	struct slab_cache *kept = ARRAY_PUSH(&((struct slab_usage *)usage)->caches);

	if (kept)
		*kept = *cache;
	return kept ? 0 : -ENOMEM;
}

int slab_usage_read(const char *root, struct slab_usage *out)
{
	return slabinfo_each_cache(root, keep_cache, out);
}

int64_t slab_usage_objects(const struct slab_usage *usage, const char *name)
{
	int64_t objects = UNKNOWN;

	ARRAY_FOR_EACH(cache, &usage->caches)
		if (strcmp(cache->name, name) == 0)
			objects = MIN(MAX(objects, 0) + cache->active_objects, VALUE_FIGURE_MAX);
	return objects;
}

void slab_usage_free(struct slab_usage *usage)
{
	ARRAY_FREE(&usage->caches);
}
