// SPDX-License-Identifier: MIT
/* libkdumpfile 0.5.1 cannot tell: it reads the last page of each hole as zeros. */
#include "kernel/dump/holes.h"

#include <errno.h>

int holes_add(struct holes *holes, uint64_t start, uint64_t end)
{
	struct hole *hole;

	if (start >= end)
		return 0;
	hole = ARRAY_PUSH(&holes->list);
	if (!hole)
		return -ENOMEM;
	*hole = (struct hole){ start, end };
	return 0;
}

void holes_merge(struct holes *holes)
{
	struct hole *last;

	if (!holes->list.count)
		return;
	ARRAY_SORT_BY_FIRST_WORD(&holes->list);
	last = holes->list.items;
	ARRAY_FOR_EACH(hole, &holes->list) {
		if (hole->start > last->end)
			*++last = *hole;
		last->end = MAX(last->end, hole->end);
	}
	holes->list.count = last - holes->list.items + 1;
}

static int compare_with_hole(const void *key, const void *item)
{
	const uint64_t physical = *(const uint64_t *)key;
	const struct hole *hole = item;

	return physical < hole->start ? -1 : physical >= hole->end;
}

bool holes_contain(const struct holes *holes, uint64_t physical)
{
	return holes->list.count && bsearch(&physical, holes->list.items, holes->list.count,
					    sizeof(struct hole), compare_with_hole);
}
