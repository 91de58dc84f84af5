// SPDX-License-Identifier: MIT
/* Joins siblings of a `why` tree, with all that is below them. */
#include "analysis/why_crowds.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/crowds.h"
#include "analysis/why_node.h"

static int compare_texts(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "");
}

/* Shares of one object join by its name, and objects that each has for itself by their kind. */
static const char *bond_of(const struct why_node *node)
{
	return node->noun && node->whole_bytes == UNKNOWN ? node->noun : node->name;
}

static int compare_bonds(const struct why_node *a, const struct why_node *b)
{
	return COMPARE(a->type, b->type)			       ?:
		       COMPARE(a->gone, b->gone)		       ?:
		       COMPARE(!a->children.count, !b->children.count) ?:
		       compare_texts(bond_of(a), bond_of(b))	       ?:
		       compare_texts(a->via, b->via)		       ?:
		       compare_texts(a->kind, b->kind)		       ?:
		       compare_texts(a->line, b->line);
}

static int compare_kin(const void *a, const void *b)
{
	const struct why_node *first = a, *second = b;

	return compare_bonds(first, second)		    ?:
		       COMPARE(second->bytes, first->bytes) ?:
							      COMPARE(first->pid, second->pid);
}

/* Leaves `other` without children, even if it fails. */
static int absorb(struct why_node *node, struct why_node *other)
{
	int err = 0;

	node->bytes += other->bytes;
	node->estimated |= other->estimated;
	if (node->whole_bytes == UNKNOWN)
		node->count += other->count;
	if (node->fd != other->fd)
		node->fd = UNKNOWN;
	if (node->id != other->id)
		node->id = NULL;
	ARRAY_FOR_EACH(child, &other->children) {
		struct why_node *moved = err ? NULL : ARRAY_PUSH(&node->children);

		if (moved)
			*moved = *child;
		else
			why_node_release(child);
		err = moved ? 0 : -ENOMEM;
	}
	ARRAY_FREE(&other->children);
	return err;
}

static void rename_joined(struct why_node *node, struct names *names)
{
	node->pid = UNKNOWN;
	node->note = NULL;
	if (node->noun && node->whole_bytes == UNKNOWN)
		node->name = node->counted ? names_format(names, "%" PRId64 " %s", node->count,
							  node->noun) :
					     node->noun;
	if (node->bytes >= node->whole_bytes)
		node->whole_bytes = UNKNOWN;
}

static bool stays_apart(const struct why_node *node, size_t kin, int64_t bytes)
{
	return node->type != WHY_PROCESS || kin < CROWD_MIN || !crowd_takes(node->bytes, bytes);
}

/* Joins all children that are alike or, with `crowds_only`, the processes that make a crowd. */
static int join_children(struct why_node *node, bool crowds_only, struct names *names)
{
	struct why_node *all = node->children.items;
	size_t kept = 0;
	int err = 0;

	ARRAY_SORT(&node->children, compare_kin);
	for (size_t first = 0, end = 0; first < node->children.count; first = end) {
		struct why_node *joined;
		int64_t bytes = 0;

		while (end < node->children.count && !compare_bonds(&all[first], &all[end]))
			bytes += all[end++].bytes;
		while (first < end &&
		       (first + 1 == end ||
			(crowds_only && stays_apart(&all[first], end - first, bytes))))
			all[kept++] = all[first++];
		if (first == end)
			continue;
		joined = &all[kept++];
		*joined = all[first++];
		while (first < end)
			err = absorb(joined, &all[first++]) ?: err;
		rename_joined(joined, names);
		err = err ?: join_children(joined, false, names);
	}
	node->children.count = kept;
	return err;
}

static void count_pages(struct why_node *node, int64_t page_size)
{
	if (node->pages != UNKNOWN && page_size > 0)
		node->pages = howmany(node->bytes, page_size);
	ARRAY_FOR_EACH(child, &node->children)
		count_pages(child, page_size);
}

int why_join_crowds(struct why *why, int64_t page_size)
{
	int err = 0;

	ARRAY_FOR_EACH(branch, &why->root.children)
		err = err ?: join_children(branch, true, &why->names);
	why_node_settle(&why->root);
	count_pages(&why->root, page_size);
	return err || why->names.exhausted ? -ENOMEM : 0;
}
