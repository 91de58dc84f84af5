// SPDX-License-Identifier: MIT
/* One reader for each runtime. docs/containers.md lists the files. */
#include "runtimes/runtimes.h"

#include <pwd.h>
#include <string.h>

#include "base/cleanup.h"
#include "runtimes/state_file.h"

#define CONTAINERD_STATE                                                                           \
	"{/run,/run/k3s,/run/k0s,/var/snap/microk8s/common/run}/containerd/io.containerd.runtime.v2.task/*"
#define CRIO_STATE "/run/containers/storage/*-containers"
#define DOCKER_STATE "{/var/lib/docker,/var/snap/docker/common/var-lib-docker}/containers"
#define PODMAN_STATE "/var/lib/containers/storage/*-containers/{,volatile-}containers.json"

/* Longer than any that Kubernetes or a registry allows. */
#define NAME_BYTES_MAX 512

struct reading {
	struct runtimes *runtimes;
	const char *id;
	struct names *names;
	struct container_names *out;
};

static void find(const char *root, const char *pattern, glob_t *found)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s%s", root, pattern);
	(void)glob(path, GLOB_BRACE | (found->gl_pathv ? GLOB_APPEND : 0), NULL, found);
}

static void find_moved_docker(struct runtimes *runtimes)
{
	AUTO(state_free)
	struct json_object *settings = state_file_read("%s/etc/docker/daemon.json", runtimes->root);
	const char *moved = state_text(settings, "data-root");
	char pattern[PATH_MAX];

	if (moved && snprintf(pattern, sizeof(pattern), "%s/containers", moved) < PATH_MAX)
		find(runtimes->root, pattern, &runtimes->docker);
}

static void search(struct runtimes *runtimes)
{
	if (runtimes->searched)
		return;
	runtimes->searched = true;
	find(runtimes->root, CONTAINERD_STATE, &runtimes->bundles);
	find(runtimes->root, CRIO_STATE, &runtimes->crio);
	find(runtimes->root, DOCKER_STATE, &runtimes->docker);
	find_moved_docker(runtimes);
	find(runtimes->root, PODMAN_STATE, &runtimes->podman);
}

void runtimes_forget(struct runtimes *runtimes)
{
	globfree(&runtimes->bundles);
	globfree(&runtimes->crio);
	globfree(&runtimes->docker);
	globfree(&runtimes->podman);
	state_free(&runtimes->list.state);
	*runtimes = (struct runtimes){ .root = runtimes->root };
}

bool runtimes_exist(struct runtimes *runtimes)
{
	search(runtimes);
	return runtimes->bundles.gl_pathc || runtimes->crio.gl_pathc || runtimes->docker.gl_pathc ||
	       runtimes->podman.gl_pathc;
}

/* Keeps what an earlier source gave. */
static void take(const struct reading *reading, const char **name, const char *text)
{
	if (!*name && text && strlen(text) <= NAME_BYTES_MAX)
		*name = names_add(reading->names, text);
}

/* The kubelet's labels, which CRI-O keeps as annotations and cri-dockerd as labels. */
static void take_kubelet_labels(const struct reading *reading, const struct json_object *labels)
{
	struct container_names *out = reading->out;

	take(reading, &out->pod_namespace, state_text(labels, "io.kubernetes.pod.namespace"));
	take(reading, &out->pod_name, state_text(labels, "io.kubernetes.pod.name"));
	take(reading, &out->container_name, state_text(labels, "io.kubernetes.container.name"));
}

static bool is_sandbox(const struct json_object *notes, const char *key)
{
	return strcmp(state_text(notes, key) ?: "", "sandbox") == 0;
}

static void read_bundle(const struct reading *reading, const char *folder, const char *id)
{
	AUTO(state_free)
	struct json_object *spec = state_file_read("%s/%s/config.json", folder, id);
	const struct json_object *notes = json_object_object_get(spec, "annotations");
	struct container_names *out = reading->out;

	/* ctr and its like have no name but the id. */
	if (spec && id != reading->id)
		take(reading, &out->container_name, id);
	take(reading, &out->pod_namespace,
	     state_text(notes, "io.kubernetes.cri.sandbox-namespace"));
	take(reading, &out->pod_name, state_text(notes, "io.kubernetes.cri.sandbox-name"));
	take(reading, &out->container_name, state_text(notes, "io.kubernetes.cri.container-name"));
	take(reading, &out->container_name, state_text(notes, "nerdctl/name"));
	if (is_sandbox(notes, "io.kubernetes.cri.container-type"))
		take(reading, &out->container_name, SANDBOX_NAME);
	take(reading, &out->image, state_text(notes, "io.kubernetes.cri.image-name"));
}

static bool is_namespace(const char *folder, const char *name, size_t length)
{
	const char *last = strrchr(folder, '/') + 1;

	return strlen(last) == length && strncmp(last, name, length) == 0;
}

static void read_containerd(const struct reading *reading)
{
	const glob_t *bundles = &reading->runtimes->bundles;
	const char *slash = strchr(reading->id, '/');

	for (size_t i = 0; i < bundles->gl_pathc; i++)
		if (!slash || is_namespace(bundles->gl_pathv[i], reading->id, slash - reading->id))
			read_bundle(reading, bundles->gl_pathv[i], slash ? slash + 1 : reading->id);
}

static void read_crio(const struct reading *reading, const char *folder)
{
	AUTO(state_free)
	struct json_object *spec =
		state_file_read("%s/%s/userdata/config.json", folder, reading->id);
	const struct json_object *notes = json_object_object_get(spec, "annotations");

	take_kubelet_labels(reading, notes);
	if (is_sandbox(notes, "io.kubernetes.cri-o.ContainerType"))
		take(reading, &reading->out->container_name, SANDBOX_NAME);
	take(reading, &reading->out->image, state_text(notes, "io.kubernetes.cri-o.ImageName"));
}

static void take_docker(const struct reading *reading, const struct json_object *state)
{
	const struct json_object *config = json_object_object_get(state, "Config");
	const char *name = state_text(state, "Name");

	take_kubelet_labels(reading, json_object_object_get(config, "Labels"));
	take(reading, &reading->out->container_name, name ? name + (*name == '/') : NULL);
	take(reading, &reading->out->image, state_text(config, "Image"));
}

static void read_docker(const struct reading *reading, const char *folder)
{
	AUTO(state_free)
	struct json_object *state = state_file_read("%s/%s/config.v2.json", folder, reading->id);

	take_docker(reading, state);
}

static struct json_object *first_of(const struct json_object *list)
{
	return json_object_is_type(list, json_type_array) ? json_object_array_get_idx(list, 0) :
							    NULL;
}

static void take_podman(const struct reading *reading, const struct json_object *list)
{
	const size_t count =
		json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;

	for (size_t i = 0; i < count; i++) {
		const struct json_object *entry = json_object_array_get_idx(list, i);
		AUTO(state_free) struct json_object *metadata = NULL;
		struct json_object *name;

		if (strcmp(state_text(entry, "id") ?: "", reading->id) != 0)
			continue;
		name = first_of(json_object_object_get(entry, "names"));
		metadata = json_tokener_parse(state_text(entry, "metadata") ?: "");
		if (json_object_get_string_len(name))
			take(reading, &reading->out->container_name, json_object_get_string(name));
		take(reading, &reading->out->image, state_text(metadata, "image-name"));
	}
}

static void read_podman(const struct reading *reading, const char *path)
{
	struct runtimes *runtimes = reading->runtimes;

	if (strcmp(runtimes->list.path, path) != 0) {
		state_free(&runtimes->list.state);
		runtimes->list.state = state_file_read("%s", path);
		(void)snprintf(runtimes->list.path, sizeof(runtimes->list.path), "%s", path);
	}
	take_podman(reading, runtimes->list.state);
}

static void read_each(const struct reading *reading, const glob_t *places,
		      void (*read)(const struct reading *, const char *))
{
	for (size_t i = 0; i < places->gl_pathc && !reading->out->container_name; i++)
		read(reading, places->gl_pathv[i]);
}

static void read_in_home(const struct reading *reading, const struct passwd *user, const char *file,
			 void (*use)(const struct reading *, const struct json_object *))
{
	AUTO(state_free) struct json_object *state = NULL;
	char path[PATH_MAX];

	if (!reading->out->container_name &&
	    snprintf(path, sizeof(path), "%s/.local/share/%s", user->pw_dir, file) < PATH_MAX)
		state = state_file_read_as(user->pw_uid, reading->runtimes->root, path);
	use(reading, state);
}

/* Only systemd can put a cgroup below user-UID.slice, so the path tells whose it is. */
static void read_rootless(const struct reading *reading, const char *cgroup)
{
	static const char slice[] = "/user.slice/user-";
	AUTO(stream_close) FILE *users = NULL;
	struct passwd entry, *user = NULL;
	char text[PATH_MAX], docker[PATH_MAX];
	unsigned long uid;

	if (reading->out->container_name || strncmp(cgroup, slice, strlen(slice)) != 0)
		return;
	uid = strtoul(cgroup + strlen(slice), NULL, 10);
	(void)snprintf(text, sizeof(text), "%s/etc/passwd", reading->runtimes->root);
	users = fopen(text, "re");
	while (users && !fgetpwent_r(users, &entry, text, sizeof(text), &user) &&
	       user->pw_uid != uid)
		;
	if (!user)
		return;
	(void)snprintf(docker, sizeof(docker), "docker/containers/%s/config.v2.json", reading->id);
	read_in_home(reading, user, "containers/storage/overlay-containers/containers.json",
		     take_podman);
	read_in_home(reading, user,
		     "containers/storage/overlay-containers/volatile-containers.json", take_podman);
	read_in_home(reading, user, "containers/storage/vfs-containers/containers.json",
		     take_podman);
	read_in_home(reading, user, docker, take_docker);
}

/* Without an id in the path, ctr's own layout is left: /NAMESPACE/ID. */
struct container_id runtimes_container_of(struct runtimes *runtimes, const char *cgroup,
					  const struct cgroup_levels *levels)
{
	const char *second = cgroup && *cgroup ? strchr(cgroup + 1, '/') : NULL;
	struct container_id id = { "" };

	if (levels->container_end || levels->pod_end || !second) {
		(void)snprintf(id.text, sizeof(id.text), "%s", levels->container);
		return id;
	}
	search(runtimes);
	for (size_t i = 0; i < runtimes->bundles.gl_pathc; i++)
		if (is_namespace(runtimes->bundles.gl_pathv[i], cgroup + 1, second - cgroup - 1))
			(void)snprintf(id.text, sizeof(id.text), "%.*s",
				       (int)(second - cgroup + strcspn(second + 1, "/")),
				       cgroup + 1);
	return id;
}

void runtimes_name(struct runtimes *runtimes, const char *cgroup, const struct container_id *id,
		   struct names *names, struct container_names *out)
{
	const struct reading reading = { runtimes, id->text, names, out };

	search(runtimes);
	read_containerd(&reading);
	if (strchr(id->text, '/'))
		return;
	read_each(&reading, &runtimes->crio, read_crio);
	read_each(&reading, &runtimes->docker, read_docker);
	read_each(&reading, &runtimes->podman, read_podman);
	read_rootless(&reading, cgroup);
}
