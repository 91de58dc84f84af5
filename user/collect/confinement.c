// SPDX-License-Identifier: MIT
/* The flags are those that Docker, Podman and nerdctl share. */
#include "collect/confinement.h"

#include <string.h>

#include "base/cleanup.h"
#include "kernel/cgroup/cgroup_mount.h"
#include "kernel/proc/host.h"
#include "kernel/proc/report/process_files.h"
#include "runtimes/runtimes.h"

static bool is_in_container(void)
{
	struct process_folder folder = { .root = "", .pid = getpid() };
	AUTO(names_free) struct names names = { 0 };
	struct process self;

	return !host_in_initial_namespace(NAMESPACE_CGROUP) ||
	       (process_read_counters(&folder, &names, &self) &&
		cgroup_levels_of(self.cgroup).container_end);
}

static void warn_of_cgroups(void)
{
	struct cgroup_mount mount;
	const bool mounted = !cgroup_mount_find("", &mount);

	if (mounted && mount.above_namespace)
		return;
	if (!host_in_initial_namespace(NAMESPACE_CGROUP))
		log_message(
			"the host's cgroup namespace is missing, so only this container's cgroups are listed; add --cgroupns=host, or in Kubernetes mount the host's /sys/fs/cgroup at /host/sys/fs/cgroup");
	else if (!mounted || strcmp(mount.top, "/") != 0)
		log_message(
			"the host's cgroups are not mounted, so they are not listed; add -v /sys/fs/cgroup:/host/sys/fs/cgroup:ro, or such a hostPath volume");
}

void confinement_warn(void)
{
	AUTO(runtimes_forget) struct runtimes runtimes = { .root = "" };

	if (!host_in_initial_namespace(NAMESPACE_PID))
		log_message(
			"the host's PID namespace is missing, so only this container's processes are listed; add --pid=host, or in Kubernetes hostPID: true");
	if (!is_in_container())
		return;
	warn_of_cgroups();
	if (!runtimes_exist(&runtimes))
		log_message(
			"no container runtime's state is mounted, so containers have no names; add -v DIR:DIR:ro for /run/containerd/io.containerd.runtime.v2.task, /run/containers/storage (CRI-O), /var/lib/docker/containers or /var/lib/containers/storage (Podman)");
}
