// SPDX-License-Identifier: MIT
/* The table of lists. Their names are part of the recording's format. */
#include "store/lists.h"

static const struct column blind_spot_columns[] = {
	{ .name = "text", .type = COLUMN_TEXT },
};

static const struct row_type blind_spot_rows = {
	.name = "blind_spots",
	ROW_LAYOUT(const char *, blind_spot_columns),
};

static const struct column self_columns[] = {
	COLUMN(struct self_component, name, "component", TEXT, NULL),
	COLUMN(struct self_component, bytes, "bytes", BYTES, NULL),
};

static const struct row_type self_rows = {
	.name = "self",
	ROW_LAYOUT(struct self_component, self_columns),
};

#define LIST(view, row_type, member, ...)                                                          \
	{                                                                                          \
		.name = (view), .type = &(row_type), .offset = offsetof(struct snapshot, member),  \
		.required = __VA_ARGS__                                                            \
	}

const struct list lists[LIST_COUNT] = {
	[LIST_NODES] = LIST("nodes", node_rows, nodes, " id "),
	[LIST_PROCESSES] = LIST("processes", process_rows, processes, " pid "),
	[LIST_HOLDINGS] = LIST("holdings", holding_rows, holdings, " id kind line bytes ",
			       .references = "holding_references"),
	[LIST_CGROUPS] = LIST("cgroups", cgroup_rows, cgroups, ""),
	[LIST_FINDINGS] = LIST("findings", finding_rows, findings, " id text "),
	[LIST_CHECKS] = LIST("checks", check_rows, checks, " name "),
	[LIST_BLIND_SPOTS] = LIST("blind_spots", blind_spot_rows, blind_spots, " text "),
	[LIST_SELF] = LIST("self", self_rows, self, " component "),
	[LIST_FILES] = LIST("files", file_rows, files, " kind ", .references = "file_references"),
	[LIST_ALLOCATORS] = LIST("allocators", allocator_rows, allocators.rows, " kind name "),
	[LIST_ALLOCATOR_TOTALS] =
		LIST("allocator_totals", allocator_total_rows, allocators.totals, " kind "),
	[LIST_FREE_BLOCKS] =
		LIST("free_blocks", free_block_rows, allocators.free_blocks, " zone order blocks "),
	[LIST_LIMITS] = LIST("limits", limit_rows, limits, " kind scope ", .optional = true),
	[LIST_EVENTS] = LIST("events", event_rows, events, " at kind ", .optional = true),
};

struct array *list_rows(const struct list *list, const struct snapshot *snapshot)
{
	return (struct array *)((char *)snapshot + list->offset);
}

struct array *list_children(const struct row_type *type, const void *row)
{
	return (struct array *)row_children(type, row);
}
