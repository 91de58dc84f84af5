/* SPDX-License-Identifier: MIT */
/* Memory that no process maps, and what keeps it alive. */
#pragma once

#include "model/holding_kind.h"
#include "model/references.h"

struct holding {
	const char *id;	  /* the same in every snapshot of one boot */
	const char *kind; /* see holding_kind.h */
	const char *line;
	int64_t bytes;
	const char *name;
	const char *cgroup; /* that is charged, or else that of its first holder */
	int64_t cgroup_id;  /* of the one that is charged, which may be dead; else UNKNOWN */
	bool deleted;	    /* a file without a name, which goes with its last reference */
	bool estimated;	    /* known by a count or a sample, not page by page */
	struct references references;
	int64_t count;	     /* of objects; UNKNOWN if they were not counted */
	const char *aliases; /* the caches that are merged with this slab cache, parted by spaces */
	const char *module;  /* or the name of a driver that is built in */
	const char *device;
	const char *chain; /* of the references by which the deep search came to most of it */
	bool in_use;	   /* mapped, or has processes in it, and so no finding; is not saved */
};
