/* SPDX-License-Identifier: MIT */
/*
 * Holdings as a reader counts them. A holding and its slab part are one thing, and the small
 * things of one kind and holder can be one group: "256 pipes".
 */
#pragma once

#include "model/snapshot.h"

/* A holding, or the share of it that one holder has. */
struct portion {
	const struct holding *holding;
	const struct reference *reference; /* NULL: the whole, with all of its holders */
	int64_t bytes;
};

struct portions {
	ARRAY(struct portion) list;
};

int portions_add(struct portions *portions, struct portion portion);
int portions_add_whole(struct portions *portions, const struct holding *holding);
void portions_free(struct portions *portions);

struct holding_group {
	struct portion largest; /* gives the kind, the holders and the main line */
	int64_t things;
	int64_t objects;   /* the sum of their counts; 0 if none has one */
	int64_t processes; /* of a crowd: how many of one name have these; otherwise 0 */
	int64_t bytes;
	int64_t whole_bytes;	      /* with the shares of other holders */
	const char *cgroup;	      /* NULL unless all have the same */
	const struct process *holder; /* the first, or NULL; set when crowds are joined */
	bool estimated;
	bool names_differ;
};

static inline struct holding_group holding_group_of(const struct holding *holding)
{
	return (struct holding_group){
		.largest = { .holding = holding, .bytes = holding->bytes },
		.things = 1,
		.objects = MAX(holding->count, 0),
		.bytes = holding->bytes,
		.cgroup = holding->cgroup,
		.estimated = holding->estimated,
	};
}

/* Gets a group, and its bytes by line. A result other than 0 ends the visit and is returned. */
typedef int (*holding_group_visitor)(void *context, const struct holding_group *group,
				     const int64_t lines[LINE_COUNT]);

/*
 * Reorders the portions. With `gather`, things that are each under a quarter of what their holder
 * has of their kind become one group; without it, each thing is its own.
 */
int holding_groups_visit(struct portions *portions, bool gather, holding_group_visitor visit,
			 void *context);

struct holding_groups {
	ARRAY(struct holding_group) list;
};

/* Gathers, and lists the largest first. Returns 0 or -ENOMEM. */
int holding_groups_fill(struct holding_groups *groups, struct portions *portions);
void holding_groups_sort(struct holding_groups *groups);
void holding_groups_free(struct holding_groups *groups);

/* "/dev/shm/x", "slab cache dentry", "256 pipes" or "90 memfds named memfd:x". */
const char *holding_group_name(struct names *names, const struct holding_group *group);

/* What any number of its kind are called, such as "pipes"; NULL if they have no common name. */
const char *holding_group_noun(const struct holding_group *group);

/* Its first holder, or NULL. */
const struct process *holding_group_process(const struct snapshot *snapshot,
					    const struct holding_group *group);

/* Adds `other`, which is of the same kind and no larger. */
void holding_group_absorb(struct holding_group *group, const struct holding_group *other);

/* "nginx (812)", "nginx (812) and 3 others" or "300 processes named nginx"; NULL if no process
 * holds it. */
const char *holding_group_holders(struct names *names, const struct snapshot *snapshot,
				  const struct holding_group *group);

/* Whether its first holder only made it, as with a SysV segment, and could end without effect. */
bool holding_group_outlives_holder(const struct holding_group *group);
