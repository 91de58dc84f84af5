// SPDX-License-Identifier: MIT
/* Lists of references, and the pool that stores equal lists once. */
#include "model/references.h"

#include <errno.h>

#include "base/hash.h"

struct pooled_list {
	UT_hash_handle hh;
	struct reference items[];
};

static int append(struct references *references, struct reference reference)
{
	const size_t count = references->list.count;
	struct reference *slot;

	if (reference.pid <= 0 || (count && references->list.items[count - 1].pid == reference.pid))
		return 0;
	slot = ARRAY_PUSH(&references->list);
	if (!slot)
		return -ENOMEM;
	*slot = reference;
	return 0;
}

static int append_all(struct references *references, const struct references *more)
{
	int err = 0;

	for (size_t i = 0; i < more->list.count && !err; i++)
		err = append(references, references_at(more, i));
	return err;
}

static int leave_pool(struct references *references)
{
	const struct references shared = *references;

	if (!shared.pooled)
		return 0;
	*references = (struct references){ 0 };
	return append_all(references, &shared);
}

int references_add(struct references *references, int64_t pid, const char *via, int64_t fd)
{
	return leave_pool(references) ?:
		       append(references, (struct reference){ .pid = pid, .via = via, .fd = fd });
}

int references_add_all(struct references *references, const struct references *more)
{
	if (!more->list.count)
		return 0;
	if (!references->list.count && more->pooled) {
		references_free(references);
		*references = *more;
		return 0;
	}
	return leave_pool(references) ?: append_all(references, more);
}

/* Of a process's references the one with the lowest file descriptor tells most. */
static int compare_references(const void *a, const void *b)
{
	const struct reference *left = a, *right = b;

	if (left->pid != right->pid)
		return COMPARE(left->pid, right->pid);
	return COMPARE((uint64_t)left->fd, (uint64_t)right->fd);
}

static bool is_set(const struct references *references)
{
	for (size_t i = 1; i < references->list.count; i++)
		if (references->list.items[i - 1].pid >= references->list.items[i].pid)
			return false;
	return true;
}

void references_make_set(struct references *references)
{
	size_t kept = 0;

	if (references->pooled || is_set(references))
		return;
	ARRAY_SORT(&references->list, compare_references);
	ARRAY_FOR_EACH(reference, &references->list)
		if (!kept || references->list.items[kept - 1].pid != reference->pid)
			references->list.items[kept++] = *reference;
	references->list.count = kept;
}

/* The lowest file descriptor; 0 if a stored file has one that no kernel would give out. */
static int32_t fd_base_of(const struct references *references)
{
	int64_t lowest = INT32_MAX;

	ARRAY_FOR_EACH(reference, &references->list)
		if (reference->fd != UNKNOWN)
			lowest = MIN(lowest, MAX(reference->fd, 0));
	return (int32_t)lowest;
}

static struct pooled_list *find_or_add(struct reference_pool *pool, const struct reference *items,
				       size_t bytes)
{
	struct pooled_list *list;

	HASH_FIND(hh, pool->table, items, bytes, list);
	if (list)
		return list;
	list = malloc(sizeof(*list) + bytes);
	if (!list)
		return NULL;
	memcpy(list->items, items, bytes);
	HASH_ADD_KEYPTR(hh, pool->table, list->items, bytes, list);
	if (!HASH_ADDED(list)) {
		free(list);
		return NULL;
	}
	pool->bytes += sizeof(*list) + bytes;
	return list;
}

int references_pool(struct reference_pool *pool, struct references *references)
{
	struct pooled_list *list;
	int32_t base;
	size_t count;

	if (references->pooled)
		return 0;
	references_make_set(references);
	base = fd_base_of(references);
	count = references->list.count;
	ARRAY_FOR_EACH(reference, &references->list)
		reference->fd = value_subtract(reference->fd, base);
	list = count ? find_or_add(pool, references->list.items, count * sizeof(list->items[0])) :
		       NULL;
	references_free(references);
	if (!list)
		return count ? -ENOMEM : 0;
	references->list.items = list->items;
	references->list.count = count;
	references->fd_base = base;
	references->pooled = true;
	return 0;
}

void references_free(struct references *references)
{
	if (!references->pooled)
		ARRAY_FREE(&references->list);
	*references = (struct references){ 0 };
}

void reference_pool_free(struct reference_pool *pool)
{
	HASH_FREE_ALL(pool->table);
	pool->bytes = 0;
}
