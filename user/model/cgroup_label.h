/* SPDX-License-Identifier: MIT */
/*
 * A cgroup by the name that its owner knows, which --cgroup accepts too. `named` holds the names of
 * the cgroup or of one below it. A NULL path gives NULL.
 */
#pragma once

#include "model/cgroup_identity.h"

#define SHORT_CONTAINER_ID 12 /* as docker ps and crictl print it */

/* The same as cgroup_levels_of(), with the containers of ctr, whose ids are names. */
struct cgroup_levels cgroup_named_levels(const char *path, const struct container_names *named);

/* "shop/web", or the UID; NULL outside a pod. */
const char *cgroup_pod_label(struct names *names, const char *path,
			     const struct container_names *named);

/* "shop/web/app", "redis", or a short id; NULL outside a container. */
const char *cgroup_container_label(struct names *names, const char *path,
				   const struct container_names *named);

/* The container, or else the pod or the unit, that it is in; NULL if there is none. */
const char *cgroup_home(struct names *names, const char *path, const struct container_names *named);

/* "NAME in HOME: CMDLINE", without the parts that a process lacks. */
const char *process_label(struct names *names, const char *name, const char *path,
			  const struct container_names *named, const char *cmdline);

/* The label of its container or pod with the rest of the path, or else the whole path. */
const char *cgroup_label(struct names *names, const char *path,
			 const struct container_names *named);

/* "pod shop/web", "container redis" or "cgroup /system.slice". */
const char *cgroup_title(struct names *names, const char *path,
			 const struct container_names *named);

/* The same at the start of a sentence. */
const char *cgroup_capital_title(struct names *names, const char *path,
				 const struct container_names *named);
