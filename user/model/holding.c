// SPDX-License-Identifier: MIT
/* Lists of references. */
#include "model/holding.h"

#include <errno.h>

int references_add(struct references *references, int64_t pid, const char *via, int64_t fd)
{
	size_t count = references->list.count;
	struct reference *reference;

	if (pid <= 0 || (count && references->list.items[count - 1].pid == pid))
		return 0;
	reference = ARRAY_PUSH(&references->list);
	if (!reference)
		return -ENOMEM;
	*reference = (struct reference){ .pid = pid, .via = via, .fd = fd };
	return 0;
}

int references_add_all(struct references *references, const struct references *more)
{
	int err = 0;

	ARRAY_FOR_EACH(reference, &more->list)
		if (!err)
			err = references_add(references, reference->pid, reference->via,
					     reference->fd);
	return err;
}

/* Of a process's references the one with the lowest descriptor tells most. */
static int compare_references(const void *a, const void *b)
{
	const struct reference *left = a, *right = b;

	if (left->pid != right->pid)
		return COMPARE(left->pid, right->pid);
	return COMPARE((uint64_t)left->fd, (uint64_t)right->fd);
}

void references_make_set(struct references *references)
{
	size_t kept = 0;

	ARRAY_SORT(&references->list, compare_references);
	ARRAY_FOR_EACH(reference, &references->list)
		if (!kept || references->list.items[kept - 1].pid != reference->pid)
			references->list.items[kept++] = *reference;
	references->list.count = kept;
}
