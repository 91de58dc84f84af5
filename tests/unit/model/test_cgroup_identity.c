// SPDX-License-Identifier: MIT
/* Containers, pods and units in the paths that real runtimes make. */
#include "testing.h"

#include "base/array.h"
#include "model/cgroup_identity.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define NODE "fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210"
#define UID "6f1b2c3d-4e5f-4a6b-8c7d-9e0f1a2b3c4d"
#define SYSTEMD_UID "6f1b2c3d_4e5f_4a6b_8c7d_9e0f1a2b3c4d"
#define STATIC_UID "00112233445566778899aabbccddeeff"
#define POD_SLICE "kubepods-burstable-pod" SYSTEMD_UID ".slice"
#define POD "/kubepods.slice/kubepods-burstable.slice/" POD_SLICE

static const struct {
	const char *path, *container, *pod, *unit;
} cases[] = {
	{ "/", "", "", "" },
	{ "/docker/" ID, ID, "", "" },
	{ "/docker/" ID "/init", ID, "", "" },
	{ "/system.slice/docker-" ID ".scope", ID, "", "docker-" ID ".scope" },
	{ "/system.slice/docker.service", "", "", "docker.service" },
	{ "/system.slice/nginx.service/workers", "", "", "nginx.service" },
	{ "/system.slice/system-serial\\x2dgetty.slice", "", "", "system-serial-getty.slice" },
	{ POD, "", UID, POD_SLICE },
	{ POD "/cri-containerd-" ID ".scope", ID, UID, "cri-containerd-" ID ".scope" },
	{ POD "/crio-" ID ".scope/container", ID, UID, "crio-" ID ".scope" },
	{ POD "/crio-conmon-" ID ".scope", ID, UID, "crio-conmon-" ID ".scope" },
	{ "/system.slice/" POD_SLICE ":cri-containerd:" ID, ID, UID, "system.slice" },
	{ "/kubepods/pod" UID "/" ID, ID, UID, "" },
	{ "/kubepods/besteffort/pod" UID "/crio-" ID, ID, UID, "" },
	{ "/kubepods/burstable/pod" STATIC_UID, "", STATIC_UID, "" },
	{ "/machine.slice/libpod-" ID ".scope", ID, "", "libpod-" ID ".scope" },
	{ "/libpod_parent/libpod-" ID, ID, "", "" },
	{ "/docker/" NODE "/kubepods", NODE, "", "" },
	{ "/docker/" NODE "/kubepods/pod" UID, "", UID, "" },
	{ "/docker/" NODE "/kubepods/pod" UID "/" ID, ID, UID, "" },
	{ "/docker/" ID "0", "", "", "" },
	{ "/backup-" ID, "", "", "" },
	{ "/tripod" UID, "", "", "" },
	{ "/podcast/.service", "", "", "" },
};

static void test_paths_give_their_identity(UNUSED void **state)
{
	struct names names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct cgroup cgroup;

		cgroup_identify(&cgroup, cases[i].path, &names);
		assert_string_equal(cgroup.path, cases[i].path);
		assert_string_equal(cgroup.container ?: "", cases[i].container);
		assert_string_equal(cgroup.pod ?: "", cases[i].pod);
		assert_string_equal(cgroup.unit ?: "", cases[i].unit);
	}
	names_free(&names);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_paths_give_their_identity) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
