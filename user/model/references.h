/* SPDX-License-Identifier: MIT */
/*
 * Which processes keep something alive. Workers that inherit thousands of files give each file the
 * same list but for the file descriptor, so a snapshot stores each distinct list once, in a pool.
 */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/value.h"

/* One way in which a process keeps a holding. */
struct reference {
	int64_t pid;
	const char *via; /* "descriptor", "mapping", "creator", ... */
	int64_t fd;	 /* UNKNOWN unless a file descriptor is involved */
};

/* Empty when zeroed. In a snapshot: by ascending pid, each pid once, and each a listed process. */
struct references {
	ARRAY(struct reference) list; /* read a file descriptor through references_at() */
	int32_t fd_base;	      /* the file descriptors in `list` count from here */
	bool pooled;		      /* `list` belongs to a pool: equal lists have equal `items` */
};

/* Empty when zeroed. */
struct reference_pool {
	struct pooled_list *table;
	size_t bytes;
};

static inline struct reference references_at(const struct references *references, size_t index)
{
	struct reference reference = references->list.items[index];

	reference.fd = value_add(reference.fd, references->fd_base);
	return reference;
}

/* Each returns 0 or -ENOMEM, and leaves the pool's copy as it is. `via` must outlive the list. */
int references_add(struct references *references, int64_t pid, const char *via, int64_t fd);
int references_add_all(struct references *references, const struct references *more);

/* Sorts by pid, and keeps one reference for each. A pooled list is a set already. */
void references_make_set(struct references *references);

/* Makes the list a set, and swaps it for the pool's copy. Returns 0 or -ENOMEM. */
int references_pool(struct reference_pool *pool, struct references *references);

void references_free(struct references *references);
void reference_pool_free(struct reference_pool *pool);
