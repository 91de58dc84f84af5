/* SPDX-License-Identifier: MIT */
/* The lists of a snapshot, for code that stores, loads or checks them all alike. */
#pragma once

#include "model/row_types.h"
#include "model/snapshot.h"

enum list_id {
	LIST_NODES,
	LIST_PROCESSES, /* before the lists that refer to processes */
	LIST_HOLDINGS,
	LIST_CGROUPS,
	LIST_FINDINGS,
	LIST_CHECKS,
	LIST_BLIND_SPOTS,
	LIST_SELF,
	LIST_FILES,
	LIST_ALLOCATORS,
	LIST_ALLOCATOR_TOTALS,
	LIST_FREE_BLOCKS,
	LIST_LIMITS,
	LIST_EVENTS,
	LIST_COUNT,
};

struct list {
	const char *name; /* of its view in a recording */
	const struct row_type *type;
	size_t offset;		/* of its ARRAY in the snapshot */
	const char *required;	/* columns that cannot be unknown, each between spaces */
	const char *references; /* the view of its rows' references, if they have any */
	bool optional;		/* recordings of the first release lack its table */
};

extern const struct list lists[LIST_COUNT];

/* Like strchr(), these give what may be changed only if what they were given may. */
struct array *list_rows(const struct list *list, const struct snapshot *snapshot);
struct array *list_children(const struct row_type *type, const void *row);
