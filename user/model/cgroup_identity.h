/* SPDX-License-Identifier: MIT */
/* What a cgroup's path says about the container, pod and systemd unit that it belongs to. */
#pragma once

#include "base/names.h"
#include "model/cgroup.h"

/* Sets `path`, `container`, `pod` and `unit`. Each is the innermost on the path, or NULL. */
void cgroup_identify(struct cgroup *cgroup, const char *path, struct names *names);

/* Makes every figure unknown, and leaves the identity. */
void cgroup_forget_figures(struct cgroup *cgroup);
