// SPDX-License-Identifier: MIT
/* Finds the memory controller in mountinfo, and ourselves in its hierarchy. */
#include "kernel/cgroup/cgroup_mount.h"

#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/minmax.h"
#include "kernel/proc/mountinfo.h"
#include "kernel/proc/textfile.h"

#define KERNFS_ROOT_INODE 1

struct search {
	const char *root;
	const char *controller;
	bool within_namespace; /* other mounts are of no use */
	struct cgroup_mount mount;
	bool found;
	char own[PATH_MAX];
};

static bool lists(char *options, const char *controller)
{
	for (const char *option; (option = strsep(&options, ","));)
		if (strcmp(option, controller) == 0)
			return true;
	return false;
}

static bool is_outside(const char *top)
{
	return strncmp(top, "/..", strlen("/..")) == 0 && (!top[3] || top[3] == '/');
}

/* On a hybrid machine v1 has the controller. Otherwise the widest view wins. */
static bool is_better(const struct cgroup_mount *mount, const struct cgroup_mount *best)
{
	if (mount->unified != best->unified)
		return !mount->unified;
	if (mount->above_namespace != best->above_namespace)
		return mount->above_namespace;
	return strlen(mount->top) < strlen(best->top);
}

static int parse_mount(char *line, void *context)
{
	struct search *search = context;
	struct cgroup_mount mount;
	struct mount_line fields;
	struct stat status;

	if (!mountinfo_parse(line, &fields))
		return 0;
	mount.unified = strcmp(fields.type, "cgroup2") == 0;
	if (!mount.unified &&
	    (strcmp(fields.type, "cgroup") != 0 || !lists(fields.options, search->controller)))
		return 0;
	if (search->within_namespace && is_outside(fields.top))
		return 0;
	(void)snprintf(mount.directory, PATH_MAX, "%s%s", search->root, fields.directory);
	mount.above_namespace = is_outside(fields.top) && !stat(mount.directory, &status) &&
				status.st_ino == KERNFS_ROOT_INODE;
	(void)snprintf(mount.top, PATH_MAX, "%s", mount.above_namespace ? "/" : fields.top);
	if (!search->found || is_better(&mount, &search->mount))
		search->mount = mount;
	search->found = true;
	return 0;
}

/* "ID:CONTROLLERS:PATH" */
static int parse_membership(char *line, void *context)
{
	struct search *search = context;
	char *controllers;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	if (!line ||
	    !(search->mount.unified ? !controllers[0] : lists(controllers, search->controller)))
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
	struct search search = { .root = root, .controller = "memory" };
	int err = search_file(&search, "mountinfo", parse_mount);

	if (!err)
		*out = search.mount;
	return err;
}

int cgroup_mount_find_own(const char *root, const char *controller, struct cgroup_mount *mount,
			  char directory[PATH_MAX])
{
	struct search any = { .root = root, .controller = controller };
	struct search search = { .root = root, .controller = controller, .within_namespace = true };
	int err = search_file(&any, "mountinfo", parse_mount) ?:
			  search_file(&search, "mountinfo", parse_mount);
	size_t hidden;

	/* A controller that is mounted as v1 is not in the v2 hierarchy. */
	if (!err && search.mount.unified != any.mount.unified)
		return -ENOENT;
	search.found = false;
	if (!err)
		err = search_file(&search, "cgroup", parse_membership);
	if (err)
		return err;
	*mount = search.mount;
	hidden = strcmp(mount->top, "/") == 0 ? 0 : strlen(mount->top);
	if (strncmp(search.own, mount->top, hidden) != 0 ||
	    (search.own[hidden] && search.own[hidden] != '/'))
		return -ENOENT;
	if (snprintf(directory, PATH_MAX, "%s%s", mount->directory, search.own + hidden) >=
	    PATH_MAX)
		return -ENAMETOOLONG;
	return 0;
}

int64_t cgroup_least_above_us(const char *root, const char *controller, cgroup_figure *figure)
{
	struct cgroup_mount mount;
	char directory[PATH_MAX];
	int64_t least = INT64_MAX;

	if (cgroup_mount_find_own(root, controller, &mount, directory))
		return least;
	for (;;) {
		const int64_t here = figure(directory, mount.unified);

		least = MIN(least, here);
		if (strlen(directory) <= strlen(mount.directory))
			return least;
		*strrchr(directory, '/') = '\0';
	}
}
