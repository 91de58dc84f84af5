/* SPDX-License-Identifier: MIT */
/* What a cgroup's path says about the container, pod and systemd unit that it belongs to. */
#pragma once

#include <limits.h>

#include "base/names.h"
#include "model/cgroup.h"

#define CONTAINER_ID_LENGTH 64
#define UUID_LENGTH 36

/* Each is the innermost on the path, or "". An `_end` is the length of the path up to it, or 0. */
struct cgroup_levels {
	char container[CONTAINER_ID_LENGTH + 1];
	char pod[UUID_LENGTH + 1];
	char unit[NAME_MAX + 1];
	size_t container_end;
	size_t pod_end;
	size_t unit_end;
	bool conmon; /* it is the cgroup of the container's monitor, beside the container's own */
};

/* `path` may be NULL. */
struct cgroup_levels cgroup_levels_of(const char *path);

/* Sets `path`, `container`, `pod` and `unit`. Each is the innermost on the path, or NULL. */
void cgroup_identify(struct cgroup *cgroup, const char *path, struct names *names);

/* Makes every figure unknown, and leaves the identity. */
void cgroup_forget_figures(struct cgroup *cgroup);
