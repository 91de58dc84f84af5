// SPDX-License-Identifier: MIT
/* Puts labels together from a cgroup's path and the names that a runtime gave. */
#include "model/cgroup_label.h"

#include <ctype.h>
#include <string.h>

struct cgroup_levels cgroup_named_levels(const char *path, const struct container_names *named)
{
	struct cgroup_levels levels = cgroup_levels_of(path);
	const char *name = named->container_name;
	const char *second = path && *path ? strchr(path + 1, '/') : NULL;

	/* /NAMESPACE/ID */
	if (!levels.container_end && !levels.pod_end && name && second &&
	    strcspn(second + 1, "/") == strlen(name) &&
	    strncmp(second + 1, name, strlen(name)) == 0)
		levels.container_end = second + 1 + strlen(name) - path;
	return levels;
}

static const char *pod_label(struct names *names, const struct cgroup_levels *levels,
			     const struct container_names *named)
{
	if (!levels->pod_end && !levels->container_end)
		return NULL;
	if (named->pod_name && named->pod_namespace)
		return names_format(names, "%s/%s", named->pod_namespace, named->pod_name);
	return names_add(names, named->pod_name ?: levels->pod_end ? levels->pod : NULL);
}

static const char *container_label(struct names *names, const struct cgroup_levels *levels,
				   const struct container_names *named)
{
	const char *name = named->container_name;

	if (!levels->container_end)
		return NULL;
	if (!name)
		name = names_format(names, "%.*s", SHORT_CONTAINER_ID, levels->container);
	if (named->pod_name)
		name = names_format(names, "%s/%s", pod_label(names, levels, named), name);
	return levels->conmon ? names_format(names, "%s/conmon", name) : name;
}

const char *cgroup_pod_label(struct names *names, const char *path,
			     const struct container_names *named)
{
	const struct cgroup_levels levels = cgroup_named_levels(path, named);

	return pod_label(names, &levels, named);
}

const char *cgroup_container_label(struct names *names, const char *path,
				   const struct container_names *named)
{
	const struct cgroup_levels levels = cgroup_named_levels(path, named);

	return container_label(names, &levels, named);
}

const char *cgroup_home(struct names *names, const char *path, const struct container_names *named)
{
	const struct cgroup_levels levels = cgroup_named_levels(path, named);

	if (levels.container_end)
		return container_label(names, &levels, named);
	if (levels.pod_end)
		return pod_label(names, &levels, named);
	return levels.unit_end ? names_add(names, levels.unit) : NULL;
}

const char *process_label(struct names *names, const char *name, const char *path,
			  const struct container_names *named, const char *cmdline)
{
	const char *home = cgroup_home(names, path, named);

	return names_format(names, "%s%s%s%s%s", name, home ? " in " : "", home ?: "",
			    cmdline ? ": " : "", cmdline ?: "");
}

const char *cgroup_label(struct names *names, const char *path, const struct container_names *named)
{
	const struct cgroup_levels levels = cgroup_named_levels(path, named);

	if (levels.container_end)
		return names_format(names, "%s%s", container_label(names, &levels, named),
				    path + levels.container_end);
	if (levels.pod_end)
		return names_format(names, "%s%s", pod_label(names, &levels, named),
				    path + levels.pod_end);
	return path;
}

const char *cgroup_title(struct names *names, const char *path, const struct container_names *named)
{
	const struct cgroup_levels levels = cgroup_named_levels(path, named);
	const char *noun = levels.container_end ? "container" : levels.pod_end ? "pod" : "cgroup";

	return path ? names_format(names, "%s %s", noun, cgroup_label(names, path, named)) : NULL;
}

const char *cgroup_capital_title(struct names *names, const char *path,
				 const struct container_names *named)
{
	const char *title = cgroup_title(names, path, named);

	return title && *title ? names_format(names, "%c%s", toupper(*title), title + 1) : title;
}
