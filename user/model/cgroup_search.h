/* SPDX-License-Identifier: MIT */
/* Finds the cgroup that a user means by the name of a container, a pod or a unit. */
#pragma once

#include "model/filter.h"
#include "model/snapshot.h"

struct cgroup_found {
	const char *path; /* NULL if nothing has the name */
	const char *label;
	/* If the name fits two different things, what --cgroup accepts for each. */
	const char *rivals[2];
};

/*
 * Looks among the cgroups, and among the events for one that is gone. Finds nothing if `typed` is a
 * path. Of several with one name, as after a restart, it takes the newest.
 */
struct cgroup_found cgroup_search(const struct snapshot *snapshot, const char *typed,
				  struct names *names);

/* Both log an error, and return it, if the name fits two different things. */
int cgroup_refuse_rivals(const char *typed, const struct cgroup_found *found);
int filter_check_unambiguous(const struct filter *filter, const struct snapshot *snapshot);

/* The filter for this snapshot, with a path in place of a name. */
struct filter filter_for_snapshot(const struct filter *filter, const struct snapshot *snapshot,
				  struct names *names);

/*
 * Whether an event's cgroup is the filter's, and whether it is that or one below it. A container or
 * pod that was asked for by name is the same under the path that it had before a restart.
 */
bool filter_is_cgroup(const struct filter *filter, const char *path,
		      const struct container_names *named);
bool filter_covers_cgroup(const struct filter *filter, const char *path,
			  const struct container_names *named);

/* cgroup_title() of a path in the snapshot. */
const char *snapshot_cgroup_title(struct names *names, const struct snapshot *snapshot,
				  const char *path);
