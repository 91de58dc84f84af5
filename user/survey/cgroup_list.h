/* SPDX-License-Identifier: MIT */
/* Completes a snapshot's list of cgroups, whatever it was read from. */
#pragma once

#include "model/snapshot.h"

void cgroup_list_sort(struct snapshot *snapshot);

/* Sets `weighted` in a sorted list. Unless `sees_everyone`, a cgroup may have hidden processes. */
void cgroup_list_weigh(struct snapshot *snapshot, bool sees_everyone);
