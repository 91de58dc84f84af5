// SPDX-License-Identifier: MIT
/* Builds the tree of `why` for one row, and lists its nodes. */
#include "tui/row_query.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "analysis/why_node.h"
#include "output/why_tree.h"

#define MAX_CHILDREN 200

static bool fits(const char *wanted, const char *actual)
{
	return !wanted || (actual && strcmp(wanted, actual) == 0);
}

/* Returns whether anything is left of the node, which is then the sum of that. */
static bool prune(struct why_node *node, const struct row_query *row_query)
{
	size_t kept = 0;

	if (node->type == WHY_OBJECT)
		return fits(row_query->id, node->id) && fits(row_query->kind, node->kind) &&
		       fits(row_query->name, node->name);
	node->bytes = 0;
	node->estimated = false;
	ARRAY_FOR_EACH(child, &node->children) {
		if (!prune(child, row_query)) {
			why_node_release(child);
			continue;
		}
		node->bytes += child->bytes;
		node->estimated |= child->estimated;
		node->children.items[kept++] = *child;
	}
	node->children.count = kept;
	return kept;
}

static int add_node(struct listing *listing, const struct style *style, const struct why_node *node,
		    size_t parent)
{
	const char *above = parent == NO_ENTRY ? "" : listing->entries.items[parent].key;
	const char *label = names_add(&listing->names, why_label(&listing->names, style, node));
	const char *key = names_format(&listing->names, "%x %d %d %" PRId64 " %s %s",
				       hash_bytes(above, strlen(above)), node->type, node->gone,
				       node->pid, node->line ?: "",
				       node->id		  ?:
					       node->name ?:
							    "");
	const size_t index = listing->entries.count;
	int err = listing_add(listing, (struct entry){ node, key, label, label, .parent = parent });

	ARRAY_FOR_EACH(child, &node->children)
		if (!err)
			err = add_node(listing, style, child, index);
	return err;
}

int row_query_answer(const struct row_query *row_query, const struct snapshot *snapshot,
		     const struct style *style, struct why **why, struct listing *listing)
{
	const struct process *process = snapshot_process(snapshot, row_query->pid);
	const bool narrow = row_query->id || row_query->kind || row_query->name;
	const struct why_query query = {
		.subject = row_query->subject,
		.filter = { .pid = row_query->pid,
			    .cgroup = row_query->cgroup,
			    .snapshot = snapshot },
		.top = narrow ? 0 : MAX_CHILDREN,
		.brief = !narrow,
		.whole_processes = !narrow && !snapshot->verbose,
	};
	int err;

	listing->type = &why_rows;
	if (row_query->pid && (!process || process->start_time != row_query->start_time))
		return 0;
	err = why_new(snapshot, &query, why);
	if (err)
		return err;
	if (narrow) {
		prune(&(*why)->root, row_query);
		why_node_fold(&(*why)->root, MAX_CHILDREN, 0);
		(*why)->root.name = row_query->title;
	}
	return (*why)->root.children.count ? add_node(listing, style, &(*why)->root, NO_ENTRY) : 0;
}
