/* SPDX-License-Identifier: MIT */
/* What a container runtime calls the container and the pod that something is in. */
#pragma once

#include "base/names.h"
#include "model/column.h"

/* Kubernetes has this name for the container that holds a pod's namespaces. */
#define SANDBOX_NAME "POD"

/* Each is NULL unless it is known. A pod's own cgroup has only the first two. */
struct container_names {
	const char *pod_namespace;
	const char *pod_name;
	const char *container_name;
	const char *image;
};

/* clang-format off */
#define CONTAINER_COLUMNS(row, member) \
	COLUMN(row, member.pod_namespace, "namespace", TEXT, "Kubernetes namespace", .edition = 1), \
	COLUMN(row, member.pod_name, "pod_name", TEXT, "name of the pod", .edition = 1), \
	COLUMN(row, member.container_name, "container_name", TEXT, "name of the container", \
	       .edition = 1)

#define IMAGE_COLUMN(row, member) \
	COLUMN(row, member.image, "image", TEXT, "image of the container", .edition = 1)
/* clang-format on */

static inline struct container_names container_names_copy(struct names *names,
							  const struct container_names *from)
{
	return (struct container_names){
		names_add(names, from->pod_namespace),
		names_add(names, from->pod_name),
		names_add(names, from->container_name),
		names_add(names, from->image),
	};
}
