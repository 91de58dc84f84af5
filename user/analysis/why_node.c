// SPDX-License-Identifier: MIT
/* Growing, summing and pruning a tree of nodes, and the columns of a node. */
#include "analysis/why_node.h"

#include <string.h>

static const struct column why_columns[] = {
	COLUMN(struct why_node, type_name, "type", TEXT, "what the node stands for"),
	COLUMN(struct why_node, name, "name", TEXT, "path, command name or name of the object"),
	COLUMN(struct why_node, bytes, "bytes", BYTES, "its size", .traits = COLUMN_SAMPLED),
	COLUMN(struct why_node, whole_bytes, "whole", BYTES, "of an object that is shared"),
	COLUMN(struct why_node, count, "count", TALLY, "how many it stands for"),
	COLUMN(struct why_node, pid, "pid", ID, "process id"),
	COLUMN(struct why_node, via, "via", TEXT, "how the process holds the object"),
	COLUMN(struct why_node, fd, "fd", ID, "the file descriptor, if one is involved"),
	COLUMN(struct why_node, kind, "kind", TEXT, "kind of holding, or type of mapping"),
	COLUMN(struct why_node, id, "id", TEXT, "of the holding"),
	COLUMN(struct why_node, line, "line", TEXT, "that its pages lie in"),
	COLUMN(struct why_node, pages, "pages", TALLY, "how many base pages that is"),
	COLUMN(struct why_node, gone, "deleted", FLAG, "a deleted file or a removed cgroup"),
	COLUMN(struct why_node, estimated, "estimated", FLAG, "its size is an estimate"),
	COLUMN(struct why_node, chain, "chain", TEXT,
	       "the references that lead to it, with --deep"),
	COLUMN(struct why_node, cmdline, "cmdline", TEXT, "of a process, with --cmdline",
	       .traits = COLUMN_ON_REQUEST),
};

const struct row_type why_rows = {
	.name = "children",
	ROW_LAYOUT(struct why_node, why_columns),
	.child = &why_rows,
	.child_offset = offsetof(struct why_node, children),
	.child_in_terse = true,
};

struct why_node why_node_make(enum why_type type, const char *name)
{
	static const char *const type_names[] = {
		[WHY_ROOT] = "root",	   [WHY_CGROUP] = "cgroup", [WHY_KERNEL] = "kernel",
		[WHY_PROCESS] = "process", [WHY_OBJECT] = "object", [WHY_PAGES] = "pages",
		[WHY_REST] = "rest",
	};

	return (struct why_node){
		.type = type,
		.type_name = type_names[type],
		.name = name,
		.whole_bytes = UNKNOWN,
		.count = 1,
		.pid = UNKNOWN,
		.fd = UNKNOWN,
		.pages = UNKNOWN,
	};
}

struct why_node *why_node_add(struct why_node *parent, enum why_type type, const char *name)
{
	struct why_node *child = ARRAY_PUSH(&parent->children);

	if (child)
		*child = why_node_make(type, name);
	return child;
}

void why_node_release(struct why_node *node)
{
	ARRAY_FOR_EACH(child, &node->children)
		why_node_release(child);
	ARRAY_FREE(&node->children);
}

static int compare_nodes(const void *a, const void *b)
{
	const struct why_node *first = a, *second = b;

	if ((first->type == WHY_REST) != (second->type == WHY_REST))
		return first->type == WHY_REST ? 1 : -1;
	if (first->bytes != second->bytes)
		return COMPARE(second->bytes, first->bytes);
	if (first->pid != second->pid)
		return COMPARE(first->pid, second->pid);
	return strcmp(first->name ? first->name : "", second->name ? second->name : "");
}

/* A trace of guesswork does not make a sum an estimate. */
static bool is_mostly_exact(int64_t estimated_bytes, int64_t bytes)
{
	return estimated_bytes <= bytes / 100;
}

/* Returns the bytes below the node that are estimates. */
static int64_t settle(struct why_node *node)
{
	int64_t estimated_bytes = 0;
	size_t kept = 0;

	if (!node->children.count)
		return node->estimated ? node->bytes : 0;
	node->bytes = 0;
	ARRAY_FOR_EACH(child, &node->children) {
		estimated_bytes += settle(child);
		node->bytes += child->bytes;
		if (child->bytes)
			node->children.items[kept++] = *child;
		else
			why_node_release(child);
	}
	node->children.count = kept;
	node->estimated = !is_mostly_exact(estimated_bytes, node->bytes);
	ARRAY_SORT(&node->children, compare_nodes);
	return estimated_bytes;
}

void why_node_settle(struct why_node *node)
{
	settle(node);
}

static void fold_from(struct why_node *node, size_t first)
{
	struct why_node rest = why_node_make(WHY_REST, NULL);
	int64_t estimated_bytes = 0;

	rest.count = 0;
	for (size_t i = first; i < node->children.count; i++) {
		struct why_node *child = &node->children.items[i];

		rest.count += child->type == WHY_REST ? child->count : 1;
		rest.bytes += child->bytes;
		estimated_bytes += child->estimated ? child->bytes : 0;
		why_node_release(child);
	}
	rest.estimated = !is_mostly_exact(estimated_bytes, rest.bytes);
	node->children.items[first] = rest;
	node->children.count = first + 1;
}

bool why_node_cut(struct why_node *node, size_t top, int64_t least_bytes)
{
	bool cut;

	settle(node);
	while (top < node->children.count && node->children.items[top].bytes >= least_bytes)
		top++;
	cut = top + 1 < node->children.count;
	if (cut)
		fold_from(node, top);
	ARRAY_SHRINK(&node->children);
	return cut;
}

void why_node_fold(struct why_node *node, size_t top, int64_t least_bytes)
{
	const size_t count = node->children.count;
	size_t kept = MIN(count, 1);

	while (kept < MIN(count, top) && node->children.items[kept].bytes >= least_bytes)
		kept++;
	/* A single leaf takes no more room than a node for the rest would. */
	if (kept < count &&
	    (kept == top || kept + 1 < count || node->children.items[kept].children.count))
		fold_from(node, kept);
	ARRAY_FOR_EACH(child, &node->children)
		why_node_fold(child, top, least_bytes);
}
