/* SPDX-License-Identifier: MIT */
/*
 * Walks of the kernel's containers. The kernel changes them meanwhile, so each walk is bounded,
 * and one that cannot be finished counts as a failure of the reader.
 */
#pragma once

#include "account/decode/reader.h"

#define CONTAINER_ITEMS_MAX ((size_t)1 << 24)

struct addresses {
	ARRAY(uint64_t) list;
	/* If not 0, the list is a random sample of at most so many of those that are added. */
	size_t sample_max;
	size_t added;
};

static inline void addresses_free(struct addresses *addresses)
{
	ARRAY_FREE(&addresses->list);
}

int addresses_add(struct addresses *addresses, uint64_t address);
/* Whether the budget allows no more. The reader then counts the container as oversized. */
bool addresses_are_full(struct reader *reader, const struct addresses *addresses);
/* Sorts, and drops repeats and nulls. */
void addresses_make_set(struct addresses *addresses);

/* Call with each index in turn, before reading that object: fetches a batch when one is due. */
void addresses_prefetch(struct reader *reader, const struct addresses *addresses, size_t index,
			size_t bytes);

/*
 * Each appends the objects of a container to `out`, and returns 0 or -ENOMEM. `link` is the path
 * of the node within an object.
 */

/* A list_head or any other chain whose first word is `next`: up to `head` again, null or a nulls
 * marker. */
int collect_list(struct reader *reader, uint64_t head, const char *link, struct addresses *out);
/* Its first `most` objects only. */
int collect_list_start(struct reader *reader, uint64_t head, const char *link, size_t most,
		       struct addresses *out);
/* A chain of objects that point straight at one another. */
int collect_chain(struct reader *reader, uint64_t first, const char *next, struct addresses *out);
/* `root` is the address of an rb_root. In order, unless `out` is a sample. */
int collect_rbtree(struct reader *reader, uint64_t root, const char *link, struct addresses *out);
/* The entries of a maple tree, in order. */
int collect_maple(struct reader *reader, uint64_t tree, struct addresses *out);

/* Gets each slot of an xarray or IDR, which covers `span` indexes. A result other than 0 ends it.
 */
typedef int (*xarray_visitor)(void *context, uint64_t index, uint64_t span, uint64_t entry);
int visit_xarray(struct reader *reader, uint64_t xarray, xarray_visitor visit, void *context);
/* The pointers only. */
int collect_xarray(struct reader *reader, uint64_t xarray, struct addresses *out);

static inline bool xarray_is_value(uint64_t entry)
{
	return entry & 1;
}
