// SPDX-License-Identifier: MIT
/* Probes the machine. No probe needs a privilege, changes anything or logs. */
#include "kernel/features.h"

#include <string.h>
#include <unistd.h>

#include "kernel/cgroup/cgroup_mount.h"
#include "kernel/cgroup/cgroup_reader.h"
#include "kernel/trace/hooks.h"
#include "kernel/proc/host.h"
#include "kernel/proc/textfile.h"
#include "kernel/types.h"

struct evidence {
	const struct types *types;
	struct trials trials;
};

enum need {
	NEED_REQUIRED,
	NEED_OPTIONAL,	 /* whoever meets its lack says so */
	NEED_BLIND_SPOT, /* optional, and a report says `hides` */
};

struct fact {
	const char *name;
	enum presence (*probe)(const struct evidence *evidence);
	enum need need;
	const char *hides;
	const char *remedy;
};

#define PROBE(name)                                                                                \
	static enum presence name(__attribute__((unused)) const struct evidence *evidence)

static enum presence present_if(bool condition)
{
	return condition ? PRESENCE_OK : PRESENCE_MISSING;
}

PROBE(probe_capability)
{
	return present_if(host_grants_admin());
}

PROBE(probe_user_namespace)
{
	return present_if(host_in_initial_namespace(NAMESPACE_USER));
}

PROBE(probe_lockdown)
{
	const enum presence unlocked = host_without_lockdown();

	if (unlocked != PRESENCE_UNTESTED)
		return unlocked;
	return evidence->trials.bpf == PRESENCE_OK ? PRESENCE_OK : PRESENCE_UNTESTED;
}

PROBE(probe_page_size)
{
	return present_if(host_page_size_fits());
}

PROBE(probe_btf)
{
	return evidence->trials.btf;
}

PROBE(probe_bpf)
{
	return evidence->trials.bpf;
}

PROBE(probe_calibration)
{
	return evidence->trials.calibration;
}

PROBE(probe_tracers)
{
	return evidence->trials.tracers;
}

PROBE(probe_pid_namespace)
{
	return present_if(host_in_initial_namespace(NAMESPACE_PID));
}

/* A mount of the host's hierarchy beside our own makes up for it. */
PROBE(probe_cgroup_namespace)
{
	struct cgroup_mount mount;
	char own[PATH_MAX];

	return present_if(host_in_initial_namespace(NAMESPACE_CGROUP) ||
			  (!cgroup_mount_find("", &mount) && mount.above_namespace &&
			   !cgroup_mount_find_own("", "memory", &mount, own)));
}

PROBE(probe_memory_controller)
{
	struct cgroup_reader *reader = NULL;
	int err = cgroup_reader_open(&(struct cgroup_reader_config){ .root = "" }, &reader);

	cgroup_reader_close(&reader);
	return present_if(!err);
}

PROBE(probe_cgroup_v2)
{
	struct cgroup_mount mount;

	return cgroup_mount_find("", &mount) ? PRESENCE_UNTESTED : present_if(mount.unified);
}

PROBE(probe_pressure)
{
	char line[128];

	return present_if(!textfile_first_line("/proc/pressure/memory", line, sizeof(line)));
}

PROBE(probe_symbols)
{
	const bool hidden = evidence->types && types_lack_bpf_loop(evidence->types) &&
			    textfile_number("/proc/sys/kernel/kptr_restrict") > 1;

	return present_if(!access("/proc/kallsyms", F_OK) && !hidden);
}

PROBE(probe_slabinfo)
{
	return present_if(!access("/proc/slabinfo", F_OK));
}

PROBE(probe_memcg)
{
	struct kmem_field field;

	return evidence->types ?
		       present_if(types_field(evidence->types, "mem_cgroup.memory", &field)) :
		       PRESENCE_UNTESTED;
}

static const struct fact facts[] = {
	{ "cap_sys_admin", probe_capability, NEED_REQUIRED,
	  "Without CAP_SYS_ADMIN the kernel's pages cannot be read.",
	  "Run it as root, with sudo." },
	{ "host_user_namespace", probe_user_namespace, NEED_REQUIRED,
	  "Capabilities do not count inside a user namespace.", "Run it as the host's root." },
	{ "no_lockdown", probe_lockdown, NEED_REQUIRED,
	  "Lockdown (confidentiality) forbids reading kernel memory.",
	  "Boot with lockdown=integrity or without lockdown." },
	{ "page_size_4k", probe_page_size, NEED_REQUIRED, "Only pages of 4 KiB are handled.",
	  "Run a kernel with 4 KiB pages." },
	{ "btf", probe_btf, NEED_REQUIRED,
	  "Without BTF the layout of the kernel's structures and its tracepoints are unknown.",
	  "Mount /sys, and run a kernel built with CONFIG_DEBUG_INFO_BTF=y." },
	{ "bpf", probe_bpf, NEED_REQUIRED,
	  "Without BPF programs neither pages nor tasks can be read.",
	  "Allow bpf() in the seccomp or LSM policy, on Linux 5.10 or later with CONFIG_BPF_EVENTS=y." },
	{ "calibration", probe_calibration, NEED_REQUIRED,
	  "Pages of known kind do not read as they should, so no figure could be trusted.",
	  "Try a newer memacct; --debug shows what failed." },
	{ "tracers", probe_tracers, NEED_OPTIONAL,
	  "Without the tracers, faults, mappings and allocations have no owners.",
	  "They need Linux 6.1 or later; there, --debug shows why the kernel rejects them." },
	{ "host_pid_namespace", probe_pid_namespace, NEED_BLIND_SPOT,
	  "Processes outside this PID namespace are hidden: their pages count as process.unseen, what they hold has no holder, and pages shared with them weigh too much.",
	  "Run it on the host, or in a container with --pid=host." },
	{ "host_cgroup_namespace", probe_cgroup_namespace, NEED_BLIND_SPOT,
	  "In this cgroup namespace, paths may start at its root, and cgroups outside it may not be listed.",
	  "Run it on the host, or in a container with --cgroupns=host." },
	{ "memory_cgroups", probe_memcg, NEED_BLIND_SPOT,
	  "This kernel has no memory cgroups, so no page is charged to one.",
	  "Run a kernel built with CONFIG_MEMCG=y." },
	{ "memory_controller", probe_memory_controller, NEED_OPTIONAL,
	  "Without a mounted memory controller no live cgroup is listed.",
	  "Mount /sys/fs/cgroup, and boot without cgroup_disable=memory." },
	{ "cgroup_v2", probe_cgroup_v2, NEED_OPTIONAL,
	  "On cgroup v1 a cgroup's socket memory is mostly unknown, and so is its pressure unless a v2 hierarchy mirrors it.",
	  "Boot with systemd.unified_cgroup_hierarchy=1." },
	{ "pressure", probe_pressure, NEED_BLIND_SPOT,
	  "This kernel does not measure how long tasks wait for memory, so pressure is unknown.",
	  "Boot with psi=1, on a kernel built with CONFIG_PSI=y." },
	{ "symbols", probe_symbols, NEED_BLIND_SPOT,
	  "This kernel gives no names for its functions, so vmalloc has no callers and percpu counts as kernel.vmalloc.",
	  "Run a kernel built with CONFIG_KALLSYMS=y; before Linux 5.17, also set kernel.kptr_restrict=1." },
	{ "slabinfo", probe_slabinfo, NEED_OPTIONAL,
	  "Without /proc/slabinfo, memacct allocators lists no slab cache.",
	  "Run a kernel built with CONFIG_SLUB_DEBUG=y." },
};

static bool lists_tracepoint(const struct diagnosis *diagnosis, const char *name)
{
	ARRAY_FOR_EACH(row, &diagnosis->tracepoints)
		if (strcmp(row->name, name) == 0)
			return true;
	return false;
}

/* A tracepoint with several programs gets one row, which the first of them words. */
static int diagnose_tracepoints(const struct types *types, const struct hook_table *table,
				struct diagnosis *diagnosis)
{
	ARRAY_FOR_EACH(hook, table) {
		struct feature *row;
		enum presence presence =
			types ? present_if(hook_available(types_btf(types), hook)) :
				PRESENCE_UNTESTED;

		if (lists_tracepoint(diagnosis, hook->tracepoint))
			continue;
		row = ARRAY_PUSH(&diagnosis->tracepoints);
		if (!row)
			return -ENOMEM;
		*row = (struct feature){ hook->tracepoint, presence_names[presence],
					 hook->essential, hook->hides, NULL };
	}
	return 0;
}

int features_diagnose(const struct types *types, const struct trials *trials, struct diagnosis *out)
{
	const struct evidence evidence = { types, *trials };

	for (const struct fact *fact = facts; fact < facts + ARRAY_SIZE(facts); fact++) {
		struct feature *row = ARRAY_PUSH(&out->features);

		if (!row)
			return -ENOMEM;
		*row = (struct feature){ fact->name, presence_names[fact->probe(&evidence)],
					 fact->need == NEED_REQUIRED, fact->hides, fact->remedy };
	}
	return diagnose_tracepoints(types, &trace_hooks, out)	     ?:
		       diagnose_tracepoints(types, &leak_hooks, out) ?:
		       diagnose_tracepoints(types, &user_stack_hooks, out);
}

int features_add_blind_spots(const struct types *types, struct snapshot *snapshot)
{
	const struct evidence evidence = { .types = types };

	for (const struct fact *fact = facts; fact < facts + ARRAY_SIZE(facts); fact++)
		if (fact->need == NEED_BLIND_SPOT && fact->probe(&evidence) == PRESENCE_MISSING &&
		    snapshot_add_blind_spot(snapshot, "%s", fact->hides))
			return log_errno(-ENOMEM, "cannot list the blind spots");
	return 0;
}
