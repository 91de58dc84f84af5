/* SPDX-License-Identifier: MIT */
/* Something that happened at one moment: an OOM kill, or a change in the cgroups. */
#pragma once

#include <string.h>

#include "base/names.h"
#include "model/container.h"

#define EVENT_OOM_KILL "oom_kill"
#define EVENT_CREATED "cgroup_created"
#define EVENT_RENAMED "cgroup_renamed"
#define EVENT_REMOVED "cgroup_removed"

/* What had run out, as in the kernel's enum oom_constraint. */
#define CONSTRAINT_MACHINE "machine"
#define CONSTRAINT_CPUSET "cpuset"
#define CONSTRAINT_POLICY "policy"
#define CONSTRAINT_CGROUP "cgroup"

struct memory_event {
	int64_t time_ns;  /* since the epoch; the tick's if no tracer saw it; not stored */
	const char *time; /* the same in RFC 3339 */
	const char *kind; /* one of the EVENT_ names */
	const char *cgroup;
	int64_t cgroup_id;
	const char *old_path; /* of a renamed cgroup */
	/* The victim of an OOM kill. */
	int64_t pid;
	const char *comm;
	int64_t uid;
	const char *user;
	int64_t resident;
	int64_t anon;
	int64_t file;
	int64_t shmem;
	/* The task whose allocation failed, and what it ran into. */
	int64_t asker_pid;
	const char *asker_comm;
	const char *constraint; /* one of the CONSTRAINT_ names */
	int64_t limit;		/* also of a removed cgroup */
	const char *limit_cgroup;
	const char *nodes;
	int64_t limit_usage; /* of `limit_cgroup`, as are the next two */
	int64_t limit_anon;
	int64_t limit_cache;
	int64_t peak;		      /* of a removed cgroup */
	struct container_names named; /* of `cgroup` */
	bool with_group; /* the kernel chose another victim, and then its whole cgroup */
};

extern const struct row_type event_rows;

static inline bool event_is(const struct memory_event *event, const char *kind)
{
	return strcmp(event->kind, kind) == 0;
}

static inline bool event_has_constraint(const struct memory_event *event, const char *constraint)
{
	return event->constraint && strcmp(event->constraint, constraint) == 0;
}

/* Of a kill, which may be NULL, and a later event. One that went with its group explains little. */
static inline const struct memory_event *kill_to_tell(const struct memory_event *kill,
						      const struct memory_event *later)
{
	const bool hides = kill && !kill->with_group && later->with_group;

	return event_is(later, EVENT_OOM_KILL) && !hides ? later : kill;
}

/* Both append to an ARRAY of events, with their strings in `names`. NULL without memory. */
struct memory_event *events_add(struct array *events, struct names *names, const char *kind,
				int64_t time_ns);
struct memory_event *events_add_copy(struct array *events, struct names *names,
				     const struct memory_event *event);

/* "0,2-3" for the nodes whose bits are set; NULL for none. */
const char *node_list_text(struct names *names, uint64_t mask);
