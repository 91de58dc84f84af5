// SPDX-License-Identifier: MIT
/* Each part comes from /proc, /sys or cgroupfs. */
#include "collect/running_machine.h"

#include "kernel/cgroup/cgroups.h"
#include "kernel/features.h"
#include "kernel/proc/allocators.h"
#include "kernel/proc/host.h"
#include "kernel/proc/kill_log.h"
#include "kernel/proc/settings.h"
#include "kernel/proc/slab_aliases.h"

int running_list_cgroups(struct source *source, const struct traced_cgroups *traced,
			 struct snapshot *snapshot)
{
	(void)source;
	return cgroups_describe(snapshot, traced);
}

int running_list_allocators(struct source *source, struct snapshot *snapshot)
{
	(void)source;
	return allocators_describe(snapshot);
}

int running_describe_host(struct source *source, struct snapshot *snapshot)
{
	host_describe(snapshot);
	if (slab_aliases_add("", snapshot))
		return log_errno(-ENOMEM, "cannot list the merged slab caches");
	if (settings_describe("", snapshot))
		return log_errno(-ENOMEM, "cannot list the limits");
	return source->types ? features_add_blind_spots(source->types, snapshot) : 0;
}

int running_list_recent_kills(struct source *source, struct snapshot *snapshot)
{
	(void)source;
	if (snapshot->system.oom_kills > 0 && kill_log_read(snapshot))
		return log_errno(-ENOMEM, "cannot list the recent OOM kills");
	return 0;
}
