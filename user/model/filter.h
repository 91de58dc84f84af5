/* SPDX-License-Identifier: MIT */
/* Which rows a user asked for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct references;
struct snapshot;

/* Lets everything pass when zeroed. */
struct filter {
	int64_t pid;
	const char *cgroup;		 /* a subtree; extra or missing slashes do not matter */
	const struct snapshot *snapshot; /* says which cgroup a pid is in; a view sets it */
};

bool filter_matches_pid(const struct filter *filter, int64_t pid);

/* An unknown (NULL) path lies only in the root's subtree. */
bool filter_matches_cgroup(const struct filter *filter, const char *path);

/* Whether it is the cgroup of the pid, and lies in the subtree, as far as each was asked for. */
bool filter_matches_home(const struct filter *filter, const char *path);

/* Memory passes if the pid holds it, and if it or a holder belongs to the subtree. */
bool filter_matches_held(const struct filter *filter, const char *cgroup,
			 const struct references *references);

/* Whether both are the same cgroup, however their slashes are written. */
bool filter_names_cgroup(const char *typed, const char *path);
