// SPDX-License-Identifier: MIT
/* Names from the state files of each runtime, and from files that are not what they should be. */
#include "runtimes/container_index.h"

#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "kernel/fake_root.h"
#include "runtimes/state_file.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "/kubepods.slice/kubepods-pod11111111_2222_3333_4444_555555555555.slice"
#define BUNDLES "containerd/io.containerd.runtime.v2.task"
#define SECRETS "\"process\": {\"env\": [\"KEY=hunter2\"], \"args\": [\"hunter2\"]}"
#define CRI_SPEC                                                                                   \
	"{" SECRETS ", \"annotations\": {\"io.kubernetes.cri.container-name\": \"app\","           \
	"\"io.kubernetes.cri.sandbox-name\": \"web\", \"io.kubernetes.cri.image-name\": \"i:1\","  \
	"\"io.kubernetes.cri.sandbox-namespace\": \"shop\"}}"
#define KUBELET_LABELS                                                                             \
	"\"io.kubernetes.container.name\": \"app\", \"io.kubernetes.pod.name\": \"web\","          \
	"\"io.kubernetes.pod.namespace\": \"shop\""
#define PODMAN_LIST                                                                                \
	"[{\"id\": \"f\", \"names\": [\"other\"]}, {\"id\": \"" ID "\", \"names\": [\"db\"],"      \
	"\"metadata\": \"{\\\"image-name\\\": \\\"i:1\\\"}\"}]"
#define ROOTLESS "/user.slice/user-%u.slice/user@%u.service/libpod-" ID ".scope"
#define USERS_LIST "home/u/.local/share/containers/storage/overlay-containers/containers.json"

static struct cgroup *add_cgroup(struct snapshot *snapshot, const char *path)
{
	struct cgroup *row = ARRAY_PUSH(&snapshot->cgroups);

	cgroup_identify(row, path, &snapshot->names);
	row->anon = MIB;
	return row;
}

/* "NAMESPACE POD CONTAINER IMAGE", with - for what is unknown. */
static void assert_names(const struct container_names *named, const char *expected)
{
	char text[256];

	(void)snprintf(text, sizeof(text), "%s %s %s %s", named->pod_namespace ?: "-",
		       named->pod_name ?: "-", named->container_name ?: "-", named->image ?: "-");
	assert_string_equal(text, expected);
}

static void assert_named(const char *root, const char *path, const char *expected)
{
	AUTO(container_index_free) struct container_index index = { .runtimes.root = root };
	AUTO(snapshot_free) struct snapshot *snapshot = snapshot_new();
	const struct cgroup *row = add_cgroup(snapshot, path);

	assert_int_equal(container_index_name_snapshot(&index, snapshot), 0);
	assert_names(&row->named, expected);
	assert_int_equal(snapshot->blind_spots.count, row->container && !row->named.container_name);
}

static void test_each_runtime(UNUSED void **state)
{
	static const char *const cases[][4] = {
		{ "run/" BUNDLES "/k8s.io/" ID "/config.json", CRI_SPEC,
		  POD "/cri-containerd-" ID ".scope", "shop web app i:1" },
		{ "run/k3s/" BUNDLES "/k8s.io/" ID "/config.json", CRI_SPEC, POD "/" ID,
		  "shop web app i:1" },
		{ "run/" BUNDLES "/k8s.io/" ID "/config.json",
		  "{\"annotations\": {\"io.kubernetes.cri.container-type\": \"sandbox\"}}",
		  POD "/" ID, "- - POD -" },
		{ "run/" BUNDLES "/default/" ID "/config.json",
		  "{\"annotations\": {\"nerdctl/name\": \"db\"}}",
		  "/system.slice/nerdctl-" ID ".scope", "- - db -" },
		{ "run/" BUNDLES "/default/db/config.json", "{" SECRETS "}", "/default/db/below",
		  "- - db -" },
		{ "run/" BUNDLES "/default/db/config.json", "{}", "/other/db", "- - - -" },
		{ "run/containers/storage/overlay-containers/" ID "/userdata/config.json",
		  "{\"annotations\": {" KUBELET_LABELS
		  ", \"io.kubernetes.cri-o.ImageName\": \"i:1\"}}",
		  POD "/crio-" ID ".scope", "shop web app i:1" },
		{ "var/lib/docker/containers/" ID "/config.v2.json",
		  "{\"Name\": \"/db\", \"Config\": {\"Image\": \"i:1\", \"Labels\": null}}",
		  "/system.slice/docker-" ID ".scope", "- - db i:1" },
		{ "var/lib/docker/containers/" ID "/config.v2.json",
		  "{\"Name\": \"/k8s_app_web\", \"Config\": {\"Labels\": {" KUBELET_LABELS "}}}",
		  POD "/docker-" ID ".scope", "shop web app -" },
		{ "var/lib/containers/storage/overlay-containers/containers.json", PODMAN_LIST,
		  "/machine.slice/libpod-" ID ".scope", "- - db i:1" },
		{ "var/lib/containers/storage/btrfs-containers/volatile-containers.json",
		  PODMAN_LIST, "/libpod_parent/libpod-" ID, "- - db i:1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		void *root;

		fake_root_make(&root);
		fake_file(root, cases[i][1], "%s", cases[i][0]);
		assert_named(root, cases[i][2], cases[i][3]);
		fake_root_remove(&root);
	}
}

static void test_docker_with_its_data_elsewhere(void **state)
{
	fake_file(*state, "{\"data-root\": \"/big\"}", "etc/docker/daemon.json");
	fake_file(*state, "{\"Name\": \"/db\"}", "big/containers/" ID "/config.v2.json");
	fake_file(*state, "{}", "run/" BUNDLES "/moby/" ID "/config.json");
	assert_named(*state, "/docker/" ID, "- - db -");
}

static void test_a_file_that_is_wrong_gives_no_name(void **state)
{
	static const char *const texts[] = {
		"",
		"{\"annotations\": {\"nerdctl/name\": \"db\"",
		"[1]",
		"null",
		"7",
		"{\"annotations\": []}",
		"{\"annotations\": {\"nerdctl/name\": 7}}",
		"{\"annotations\": {\"nerdctl/name\": \"\"}}",
		("[{\"id\": \"" ID "\", \"names\": 3}]"),
	};
	AUTO(memory_free) char *large = calloc(STATE_FILE_MAX_BYTES + 2, 1);

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		fake_file(*state, texts[i], "run/" BUNDLES "/n/" ID "/config.json");
		fake_file(*state, texts[i], "var/lib/docker/containers/" ID "/config.v2.json");
		fake_file(*state, texts[i],
			  "var/lib/containers/storage/vfs-containers/containers.json");
		assert_named(*state, "/n/" ID, "- - - -");
	}
	(void)snprintf(large, STATE_FILE_MAX_BYTES + 2, "%-*s", STATE_FILE_MAX_BYTES + 1, CRI_SPEC);
	fake_file(*state, large, "run/" BUNDLES "/n/" ID "/config.json");
	assert_named(*state, "/n/" ID, "- - - -");
}

static void test_a_users_list_is_read_only_from_a_local_file_of_theirs(void **state)
{
	const unsigned int uid = getuid();
	char text[PATH_MAX], cgroup[PATH_MAX];

	(void)snprintf(text, sizeof(text), "u:x:%u:0::/home/u:/bin/sh\nv:x:%u:0::/home/u:/bin/sh\n",
		       uid, uid + 1);
	fake_file(*state, text, "etc/passwd");
	fake_file(*state, PODMAN_LIST, USERS_LIST);
	fake_file(*state, "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n", "proc/self/mountinfo");
	(void)snprintf(cgroup, sizeof(cgroup), ROOTLESS, uid + 1, uid + 1);
	assert_named(*state, cgroup, "- - - -");
	(void)snprintf(cgroup, sizeof(cgroup), ROOTLESS, uid, uid);
	assert_named(*state, cgroup, "- - db i:1");

	fake_file(*state, "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n2 1 0:9 / /home rw - nfs4 h:/ rw\n",
		  "proc/self/mountinfo");
	assert_named(*state, cgroup, "- - - -");
	fake_file(*state, "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n", "proc/self/mountinfo");
	(void)snprintf(text, sizeof(text), "%s/" USERS_LIST, (char *)*state);
	assert_int_equal(unlink(text) || mkfifo(text, 0600), 0);
	assert_named(*state, cgroup, "- - - -");
}

static void test_a_kill_is_named_after_the_files_have_gone(void **state)
{
	AUTO(container_index_free) struct container_index index = { .runtimes.root = *state };
	AUTO(snapshot_free) struct snapshot *before = snapshot_new();
	AUTO(snapshot_free) struct snapshot *after = snapshot_new();
	struct memory_event *kill =
		events_add(&after->events.any, &after->names, EVENT_OOM_KILL, 0);
	struct process *process = ARRAY_PUSH(&before->processes);

	fake_file(*state, CRI_SPEC, "run/" BUNDLES "/k8s.io/" ID "/config.json");
	add_cgroup(before, POD);
	process->cgroup = kill->cgroup = add_cgroup(before, POD "/" ID)->path;
	assert_int_equal(container_index_name_snapshot(&index, before), 0);
	assert_names(&before->cgroups.items[0].named, "shop web - -");
	assert_names(&process->named, "shop web app i:1");

	fake_file(*state, "", "run/" BUNDLES "/k8s.io/" ID "/config.json");
	add_cgroup(after, POD);
	assert_int_equal(container_index_name_snapshot(&index, after), 0);
	assert_names(&after->cgroups.items[0].named, "shop web - -");
	assert_names(&kill->named, "shop web app i:1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_runtime),
		IN_FAKE_ROOT(test_docker_with_its_data_elsewhere),
		IN_FAKE_ROOT(test_a_file_that_is_wrong_gives_no_name),
		IN_FAKE_ROOT(test_a_users_list_is_read_only_from_a_local_file_of_theirs),
		IN_FAKE_ROOT(test_a_kill_is_named_after_the_files_have_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
