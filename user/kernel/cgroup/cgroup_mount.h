/* SPDX-License-Identifier: MIT */
/* Where the memory controller's hierarchy is mounted. `root` is "" but in tests. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct cgroup_mount {
	char directory[PATH_MAX];
	char top[PATH_MAX]; /* the cgroup that the directory shows; "/" unless it is a subtree */
	bool unified;	    /* cgroup v2 */
	/* It shows the whole hierarchy, which our cgroup namespace lies below. `top` is then "/".
	 */
	bool above_namespace;
};

/* Neither logs. Both return -ENOENT if there is nothing to find. */
int cgroup_mount_find(const char *root, struct cgroup_mount *out);

/* Our own cgroup's directory for any controller, and the mount that has it, which may be another.
 */
int cgroup_mount_find_own(const char *root, const char *controller, struct cgroup_mount *mount,
			  char directory[PATH_MAX]);

typedef int64_t cgroup_figure(const char *directory, bool unified);

/* The least figure of our own cgroup and its ancestors; INT64_MAX if they cannot be found. */
int64_t cgroup_least_above_us(const char *root, const char *controller, cgroup_figure *figure);
