/* SPDX-License-Identifier: MIT */
/* Who this machine is, which of its namespaces we are in, and what it allows us. */
#pragma once

#include "model/diagnosis.h"
#include "model/snapshot.h"

enum namespace_kind {
	NAMESPACE_PID,
	NAMESPACE_USER,
	NAMESPACE_CGROUP,
};

bool host_in_initial_namespace(enum namespace_kind kind);

/* Whether this process has CAP_SYS_ADMIN. */
bool host_grants_admin(void);

/* Missing under lockdown=confidentiality; untested where securityfs does not tell. */
enum presence host_without_lockdown(void);

/* Page tables then hold the hypervisor's frame numbers, and not PFNs. */
bool host_is_xen_pv(void);

bool host_page_size_fits(void);

/* Of its processes and victims, by /etc/passwd: a directory service may be the thing that is down.
 */
void host_name_users(struct snapshot *snapshot);

/* By /etc/passwd alone. UNKNOWN if that lacks the user. */
int64_t host_uid_of(const char *name);

/* Fills in the time, the host's identity and the name of each process's user. */
void host_describe(struct snapshot *snapshot);
