// SPDX-License-Identifier: MIT
/* Recognises the names that container runtimes, Kubernetes and systemd give to cgroups. */
#include "model/cgroup_identity.h"

#include <stdio.h>
#include <string.h>

#include "base/array.h"

#define HEX_DIGITS "0123456789abcdef"
#define STATIC_POD_UID_LENGTH 32 /* a hash of its manifest */

/* Copies the first component without systemd's escape for a dash, and returns the rest. */
static const char *take_component(const char *path, char out[NAME_MAX + 1])
{
	static const char dash[] = "\\x2d";
	size_t length = 0;

	while (*path && *path != '/') {
		bool escaped = strncmp(path, dash, strlen(dash)) == 0;

		if (length < NAME_MAX)
			out[length++] = *(escaped ? "-" : path);
		path += escaped ? strlen(dash) : 1;
	}
	out[length] = '\0';
	return path;
}

static bool read_container(const char *component, struct cgroup_levels *levels)
{
	static const char *const prefixes[] = {
		"",	   "docker-",	     "cri-containerd-", "crio-",    "crio-conmon-",
		"libpod-", "libpod-conmon-", "libpod-payload-", "nerdctl-",
	};
	/* Given systemd's "slice:prefix:ID", the cgroupfs driver makes it one directory. */
	const char *colon = strrchr(component, ':');
	const char *name = colon ? colon + 1 : component;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		const char *id, *rest;

		if (strncmp(name, prefixes[i], strlen(prefixes[i])) != 0)
			continue;
		id = name + strlen(prefixes[i]);
		rest = id + strspn(id, HEX_DIGITS);
		if (rest - id != CONTAINER_ID_LENGTH || (*rest && strcmp(rest, ".scope") != 0))
			continue;
		memcpy(levels->container, id, CONTAINER_ID_LENGTH);
		levels->conmon = strstr(prefixes[i], "conmon");
		return true;
	}
	return false;
}

static bool read_pod(const char *component, char uid[UUID_LENGTH + 1])
{
	for (const char *mark = component; (mark = strstr(mark, "pod")); mark++) {
		const char *start = mark + strlen("pod");
		size_t length = strspn(start, HEX_DIGITS "-_");

		if ((mark != component && mark[-1] != '-') ||
		    (length != UUID_LENGTH && length != STATIC_POD_UID_LENGTH) ||
		    (start[length] && strncmp(start + length, ".slice", strlen(".slice")) != 0))
			continue;
		memcpy(uid, start, length);
		uid[length] = '\0';
		for (char *underscore; (underscore = strchr(uid, '_'));)
			*underscore = '-';
		return true;
	}
	return false;
}

static bool is_unit(const char *component)
{
	static const char *const types[] = { ".service", ".scope", ".slice",
					     ".socket",	 ".mount", ".swap" };
	const char *type = strrchr(component, '.');

	for (size_t i = 0; type && type != component && i < ARRAY_SIZE(types); i++)
		if (strcmp(type, types[i]) == 0)
			return true;
	return false;
}

struct cgroup_levels cgroup_levels_of(const char *path)
{
	struct cgroup_levels levels = { 0 };

	for (const char *rest = path; rest && *rest; rest += strspn(rest, "/")) {
		char component[NAME_MAX + 1];

		rest = take_component(rest, component);
		if (read_pod(component, levels.pod)) {
			levels.pod_end = rest - path;
			/* One above a pod is its cluster's node. */
			levels.container[0] = '\0';
			levels.container_end = 0;
			levels.conmon = false;
		}
		if (read_container(component, &levels))
			levels.container_end = rest - path;
		if (is_unit(component)) {
			(void)snprintf(levels.unit, sizeof(levels.unit), "%s", component);
			levels.unit_end = rest - path;
		}
	}
	return levels;
}

void cgroup_identify(struct cgroup *cgroup, const char *path, struct names *names)
{
	const struct cgroup_levels levels = cgroup_levels_of(path);

	cgroup->path = names_add(names, path);
	cgroup->container = names_add(names, levels.container_end ? levels.container : NULL);
	cgroup->pod = names_add(names, levels.pod_end ? levels.pod : NULL);
	cgroup->unit = names_add(names, levels.unit_end ? levels.unit : NULL);
}

void cgroup_forget_figures(struct cgroup *cgroup)
{
	cgroup->usage = cgroup->anon = cgroup->file = cgroup->shmem = UNKNOWN;
	cgroup->kernel = cgroup->sock = cgroup->swap = cgroup->limit = UNKNOWN;
	cgroup->working_set = cgroup->weighted = cgroup->oom_kills = UNKNOWN;
	cgroup->faults = cgroup->mmaps = cgroup->peak = UNKNOWN;
	cgroup->high = cgroup->low = cgroup->min = cgroup->high_events = UNKNOWN;
	cgroup->peak_ever = cgroup->interval_peak = UNKNOWN;
	cgroup->reclaimable = cgroup->unreclaimable_peak = UNKNOWN;
	cgroup->effective_limit = cgroup->swap_limit = UNKNOWN;
	cgroup->limited = false;
	cgroup->pressure = cgroup->stalled_seconds = UNKNOWN_PERCENT;
}
