// SPDX-License-Identifier: MIT
/* Recognises the names that container runtimes, Kubernetes and systemd give to cgroups. */
#include "model/cgroup_identity.h"

#include <limits.h>
#include <string.h>

#include "base/array.h"

#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_LENGTH 64
#define UUID_LENGTH 36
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
	return path + strspn(path, "/");
}

static const char *container_in(const char *component, struct names *names)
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
		if (rest - id == CONTAINER_ID_LENGTH && (!*rest || strcmp(rest, ".scope") == 0))
			return names_format(names, "%.*s", CONTAINER_ID_LENGTH, id);
	}
	return NULL;
}

static const char *pod_in(const char *component, struct names *names)
{
	for (const char *mark = component; (mark = strstr(mark, "pod")); mark++) {
		const char *start = mark + strlen("pod");
		size_t length = strspn(start, HEX_DIGITS "-_");
		char uid[UUID_LENGTH + 1] = "";

		if ((mark != component && mark[-1] != '-') ||
		    (length != UUID_LENGTH && length != STATIC_POD_UID_LENGTH) ||
		    (start[length] && strncmp(start + length, ".slice", strlen(".slice")) != 0))
			continue;
		memcpy(uid, start, length);
		for (char *underscore; (underscore = strchr(uid, '_'));)
			*underscore = '-';
		return names_add(names, uid);
	}
	return NULL;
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

void cgroup_identify(struct cgroup *cgroup, const char *path, struct names *names)
{
	cgroup->path = names_add(names, path);
	cgroup->container = cgroup->pod = cgroup->unit = NULL;
	while (path && *path) {
		char component[NAME_MAX + 1];
		const char *pod;

		path = take_component(path, component);
		pod = pod_in(component, names);
		if (pod) {
			cgroup->pod = pod;
			cgroup->container = NULL; /* one above a pod is its cluster's node */
		}
		cgroup->container = container_in(component, names) ?: cgroup->container;
		if (is_unit(component))
			cgroup->unit = names_add(names, component);
	}
}

void cgroup_forget_figures(struct cgroup *cgroup)
{
	cgroup->usage = cgroup->anon = cgroup->file = cgroup->shmem = UNKNOWN;
	cgroup->kernel = cgroup->sock = cgroup->swap = cgroup->limit = UNKNOWN;
	cgroup->working_set = cgroup->weighted = cgroup->oom_kills = UNKNOWN;
	cgroup->faults = cgroup->mmaps = cgroup->peak = UNKNOWN;
	cgroup->high = cgroup->low = cgroup->min = cgroup->high_events = UNKNOWN;
	cgroup->peak_ever = cgroup->interval_peak = UNKNOWN;
	cgroup->effective_limit = cgroup->swap_limit = UNKNOWN;
	cgroup->limited = false;
	cgroup->pressure = cgroup->stalled_seconds = UNKNOWN_PERCENT;
}
