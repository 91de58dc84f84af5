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

struct holding {
	const char *id; /* the same in every snapshot of one boot */
	const char *kind;
	const char *line;
	int64_t bytes;
	const char *name;
	const char *cgroup;
	bool estimated;			    /* known by a count or a sample, not page by page */
	ARRAY(struct reference) references; /* by ascending pid, each pid once */
};
