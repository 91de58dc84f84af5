/* SPDX-License-Identifier: MIT */
/* The files of one memory cgroup, v1 or v2. Nothing here logs or allocates. */
#pragma once

#include "model/cgroup.h"

/* The most file descriptors that one cgroup keeps. */
#define CGROUP_FILES_MAX 7

/* What the cgroups of one mount share. */
struct cgroup_hierarchy {
	int top;	  /* the directory that paths start from */
	int pressure_top; /* the same in the v2 hierarchy; negative if there is none */
	bool unified;
	bool bounds;		  /* also read the files that only snapshots have */
	size_t spare_descriptors; /* how many more may stay open */
};

struct cgroup_files {
	int fds[CGROUP_FILES_MAX];
};

void cgroup_files_init(struct cgroup_files *files);
void cgroup_files_close(struct cgroup_files *files, struct cgroup_hierarchy *hierarchy);

/*
 * Replaces the figures of `out`; on v1 its `oom_kills` leave out descendants. `directory` is
 * relative to the top. Returns -ENOENT if the cgroup is gone or has no memory controller.
 */
int cgroup_files_read(struct cgroup_files *files, struct cgroup_hierarchy *hierarchy,
		      const char *directory, struct cgroup *out);

/* Adds what the kernel keeps for the whole machine instead of for the root cgroup. */
void cgroup_files_complete_root(const char *root, struct cgroup *out);
