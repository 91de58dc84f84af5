// SPDX-License-Identifier: MIT
/* Finds the memory controller in mountinfo, and ourselves in its hierarchy. */
#include "kernel/cgroup/cgroup_mount.h"

#include <string.h>

#include "base/cleanup.h"
#include "kernel/proc/mountinfo.h"
#include "kernel/proc/textfile.h"

struct search {
	const char *root;
	struct cgroup_mount mount;
	bool found;
	char own[PATH_MAX];
};

static bool lists_memory(char *options)
{
	for (const char *option; (option = strsep(&options, ","));)
		if (strcmp(option, "memory") == 0)
			return true;
	return false;
}

static int parse_mount(char *line, void *context)
{
	struct search *search = context;
	struct mount_line mount;
	bool unified;

	if (!mountinfo_parse(line, &mount))
		return 0;
	unified = strcmp(mount.type, "cgroup2") == 0;
	if (!unified && (strcmp(mount.type, "cgroup") != 0 || !lists_memory(mount.options)))
		return 0;
	/* On a hybrid machine v1 has the controller. Otherwise the widest view wins. */
	if (search->found &&
	    (unified == search->mount.unified ? strlen(mount.top) >= strlen(search->mount.top) :
						unified))
		return 0;
	search->found = true;
	search->mount.unified = unified;
	(void)snprintf(search->mount.top, PATH_MAX, "%s", mount.top);
	(void)snprintf(search->mount.directory, PATH_MAX, "%s%s", search->root, mount.directory);
	return 0;
}

/* "ID:CONTROLLERS:PATH" */
static int parse_membership(char *line, void *context)
{
	struct search *search = context;
	char *controllers;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	if (!line || !(search->mount.unified ? !controllers[0] : lists_memory(controllers)))
		return 0;
	search->found = true;
	(void)snprintf(search->own, sizeof(search->own), "%s", line);
	return 0;
}

static int search_file(struct search *search, const char *name, line_visitor parse)
{
	char path[PATH_MAX];
	int err;

	(void)snprintf(path, sizeof(path), "%s/proc/self/%s", search->root, name);
	err = textfile_each_line(path, parse, search);
	return err || search->found ? err : -ENOENT;
}

int cgroup_mount_find(const char *root, struct cgroup_mount *out)
{
	struct search search = { .root = root };
	int err = search_file(&search, "mountinfo", parse_mount);

	if (!err)
		*out = search.mount;
	return err;
}

int cgroup_mount_own_directory(const char *root, const struct cgroup_mount *mount,
			       char out[PATH_MAX])
{
	struct search search = { .root = root, .mount.unified = mount->unified };
	size_t hidden = strcmp(mount->top, "/") == 0 ? 0 : strlen(mount->top);
	int err = search_file(&search, "cgroup", parse_membership);

	if (err)
		return err;
	if (strncmp(search.own, mount->top, hidden) != 0 ||
	    (search.own[hidden] && search.own[hidden] != '/'))
		return -ENOENT;
	if (snprintf(out, PATH_MAX, "%s%s", mount->directory, search.own + hidden) >= PATH_MAX)
		return -ENAMETOOLONG;
	return 0;
}
