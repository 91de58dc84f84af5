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
	const struct snapshot *snapshot; /* says who a pid is; a view sets it */
	const int64_t *more_pids;	 /* that pass as well, up to a 0; or NULL */
	const char *comm;		 /* names or patterns, with commas between */
	const char *user;		 /* names or ids, likewise */
	const char *label; /* of the container or pod, if `cgroup` was found by name */
};

/* What a filter asks about a process. Any of it may be unknown. */
struct filter_task {
	int64_t pid;
	const char *comm;
	int64_t uid;
	const char *user;
	const char *cgroup;
};

/* Whether it asks for certain processes, by more than their cgroup. */
static inline bool filter_picks_processes(const struct filter *filter)
{
	return filter->pid || filter->comm || filter->user;
}

static inline bool filter_is_set(const struct filter *filter)
{
	return filter_picks_processes(filter) || filter->cgroup;
}

/* The pid, if exactly one was asked for; else 0. */
static inline int64_t filter_only_pid(const struct filter *filter)
{
	return filter->more_pids ? 0 : filter->pid;
}

bool filter_matches_task(const struct filter *filter, const struct filter_task *task);

/* The same for a process of the snapshot, whatever its cgroup. */
bool filter_matches_pid(const struct filter *filter, int64_t pid);

/* An unknown (NULL) path lies only in the root's subtree. */
bool filter_matches_cgroup(const struct filter *filter, const char *path);

/* Whether it is the cgroup of a process that passes. */
bool filter_matches_home(const struct filter *filter, const char *path);

/* Memory passes if a picked process holds it, and if it or a holder belongs to the subtree. */
bool filter_matches_held(const struct filter *filter, const char *cgroup,
			 const struct references *references);

/* Whether both are the same cgroup, however their slashes are written. */
bool filter_names_cgroup(const char *typed, const char *path);
