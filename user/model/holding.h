/* SPDX-License-Identifier: MIT */
/* Memory that no process maps, and what keeps it alive. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "model/value.h"

/* One way in which a process keeps a holding. */
struct reference {
	int64_t pid;
	const char *via; /* descriptor, mapping, creator, ... */
	int64_t fd;	 /* UNKNOWN unless a descriptor is involved */
};

/* In a snapshot: by ascending pid, each pid once, and each a listed process. */
struct references {
	ARRAY(struct reference) list;
};

struct holding {
	const char *id; /* the same in every snapshot of one boot */
	const char *kind;
	const char *line;
	int64_t bytes;
	const char *name;
	const char *cgroup; /* that is charged, or else that of its first holder */
	int64_t cgroup_id;  /* of the one that is charged, which may be dead; else UNKNOWN */
	bool deleted;	    /* a file without a name, which goes with its last reference */
	bool estimated;	    /* known by a count or a sample, not page by page */
	struct references references;
};

/* Both return 0 or -ENOMEM. `via` must outlive the list. */
int references_add(struct references *references, int64_t pid, const char *via, int64_t fd);
int references_add_all(struct references *references, const struct references *more);

/* Sorts by pid, and keeps one reference for each. */
void references_make_set(struct references *references);
