/* SPDX-License-Identifier: MIT */
/*
 * Where containerd, CRI-O, Docker and Podman write down what a container is called. No daemon is
 * asked. The same files hold its environment and arguments, so only the names are taken out.
 */
#pragma once

#include <glob.h>

#include "model/cgroup_identity.h"

/* Set `root`, which is "" but in tests, and leave the rest zero. It looks for the runtimes once. */
struct runtimes {
	const char *root;
	bool searched;
	glob_t bundles; /* a folder for each namespace of containerd */
	glob_t crio;	/* folders */
	glob_t docker;	/* folders */
	glob_t podman;	/* lists */
	struct {
		char path[PATH_MAX];
		struct json_object *state;
	} list; /* the last of Podman's that was read */
};

void runtimes_forget(struct runtimes *runtimes);

/* Whether the state of any can be seen. */
bool runtimes_exist(struct runtimes *runtimes);

/* The id of the container that a cgroup is in, or "". */
struct container_id {
	char text[2 * NAME_MAX + 2];
};

struct container_id runtimes_container_of(struct runtimes *runtimes, const char *cgroup,
					  const struct cgroup_levels *levels);

/* Fills in what it finds for the container that `cgroup` is in. */
void runtimes_name(struct runtimes *runtimes, const char *cgroup, const struct container_id *id,
		   struct names *names, struct container_names *out);
