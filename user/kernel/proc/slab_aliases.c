// SPDX-License-Identifier: MIT
/* In /sys/kernel/slab, each name of a merged cache is a link to the same directory. */
#include "kernel/proc/slab_aliases.h"

#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/proc/slabinfo.h"

#define LINKS_MAX 4096

struct link {
	char name[SLAB_NAME_BYTES];
	char target[SLAB_NAME_BYTES];
};

struct links {
	ARRAY(struct link) list; /* by name */
};

static void links_free(struct links *links)
{
	ARRAY_FREE(&links->list);
}

static int compare_names(const void *name, const void *link)
{
	return strcmp(name, ((const struct link *)link)->name);
}

static int read_links(const char *root, struct links *out)
{
	AUTO(directory_close) DIR *listing = NULL;
	const struct dirent *entry;
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/sys/kernel/slab", root);
	listing = opendir(path);
	while (listing && out->list.count < LINKS_MAX && (entry = readdir(listing))) {
		struct link link = { 0 }, *added;

		if (entry->d_type != DT_LNK ||
		    snprintf(link.name, sizeof(link.name), "%s", entry->d_name) >=
			    SLAB_NAME_BYTES ||
		    readlinkat(dirfd(listing), link.name, link.target, sizeof(link.target) - 1) <=
			    0)
			continue;
		added = ARRAY_PUSH(&out->list);
		if (!added)
			return -ENOMEM;
		*added = link;
	}
	ARRAY_SORT(&out->list, compare_names);
	return 0;
}

static const char *aliases_of(const struct links *links, const char *name, struct names *names)
{
	const struct link *own =
		bsearch(name, links->list.items, links->list.count, sizeof(*own), compare_names);
	char text[NAME_MAX_BYTES];
	size_t used = 0;

	ARRAY_FOR_EACH(link, &links->list)
		if (own && link != own && strcmp(link->target, own->target) == 0 &&
		    used + SLAB_NAME_BYTES < sizeof(text))
			used += (size_t)sprintf(text + used, " %s", link->name);
	return used ? names_add(names, text + 1) : NULL;
}

int slab_aliases_add(const char *root, struct snapshot *snapshot)
{
	AUTO(links_free) struct links links = { 0 };
	int err = read_links(root, &links);

	if (err || !links.list.count)
		return err;
	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		if (kind_is(holding->kind, KIND_SLAB))
			holding->aliases = aliases_of(&links, holding->name, &snapshot->names);
	ARRAY_FOR_EACH(row, &snapshot->allocators.rows)
		if (allocator_is(row, ALLOCATOR_SLAB))
			row->aliases = aliases_of(&links, row->name, &snapshot->names);
	return 0;
}
