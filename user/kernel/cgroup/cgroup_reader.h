/* SPDX-License-Identifier: MIT */
/* The tree of memory cgroups, read again and again. Nothing here logs. */
#pragma once

#include "base/array.h"
#include "base/ration.h"
#include "model/cgroup.h"

struct cgroup_reader;
struct trace_summary;
struct traced;
struct traced_cgroups;

/* A node and its strings last until the update that finds the cgroup gone or renamed. */
struct cgroup_node {
	struct cgroup row; /* `weighted` and the traced figures are unknown */
	int64_t pages;	   /* traced, like `slab` */
	int64_t slab;
	struct cgroup_node *parent; /* NULL for the first */
	struct cgroup_node *next;   /* parents come before their children */
};

struct cgroup_reader_config {
	const char *root;    /* "" but in tests */
	const char *subtree; /* a cgroup's path; NULL for all that is mounted */
	/*
	 * How many may stay open, up to 7 a cgroup; further files are opened for each update.
	 * Each open file keeps a page of kernel memory.
	 */
	size_t descriptors;
	/*
	 * BIRTH_COUNTERS counters, or NULL. A cgroup's own, at its id modulo their number, moves
	 * when it gets a child. Until then, one without children is not asked for any.
	 */
	const uint32_t *births;
	/* Bounds the reader's memory: small cgroups are then left out. Zeroed for no bound. */
	struct ration ration;
	bool bounds; /* also read memory.high and the other files that only snapshots have */
};

/* Returns -ENODEV if no memory controller is mounted, and -ENOENT if the subtree is not. */
int cgroup_reader_open(const struct cgroup_reader_config *config, struct cgroup_reader **out);
void cgroup_reader_close(struct cgroup_reader **reader);

/* Finds new, renamed and removed cgroups, and reads them all. Returns 0 or -ENOMEM. */
int cgroup_reader_update(struct cgroup_reader *reader);

/* As of the last update. Both return NULL if there is none. */
struct cgroup_node *cgroup_reader_first(const struct cgroup_reader *reader);
struct cgroup_node *cgroup_reader_find(const struct cgroup_reader *reader, uint64_t id);

/* How many cgroups the last update could not read or search, such as for too long a path. */
size_t cgroup_reader_unread(const struct cgroup_reader *reader);

/* How many cgroups, with all below them, the last update had no room for. */
size_t cgroup_reader_refused(const struct cgroup_reader *reader);

/*
 * Whether processes have the same paths. Those of /proc differ if the mount lies above our cgroup
 * namespace, and those of a census only if it is not the whole hierarchy either.
 */
bool cgroup_reader_shares_our_paths(const struct cgroup_reader *reader, bool by_census);

/* Sets `peak`, and the other traced figures to sums over each subtree, removed cgroups included. */
void cgroup_reader_add_traced(struct cgroup_reader *reader, const struct trace_summary *summary,
			      const struct traced_cgroups *traced);

/* Adds to the traced sums of this node alone. */
void cgroup_node_add(struct cgroup_node *node, const struct traced *traced);
