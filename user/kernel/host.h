/* SPDX-License-Identifier: MIT */
/* Who this machine is, and which of its namespaces we are in. */
#pragma once

#include "model/snapshot.h"

enum namespace_kind {
	NAMESPACE_PID,
	NAMESPACE_USER,
};

bool host_in_initial_namespace(enum namespace_kind kind);

/* Fills in the time, the host's identity and the name of each process's user. */
void host_describe(struct snapshot *snapshot);
