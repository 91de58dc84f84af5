/* SPDX-License-Identifier: MIT */
/* The running machine's cgroups with their names, and nothing else. It needs no privilege. */
#pragma once

#include "model/snapshot.h"

/* For finding what --cgroup means before any other work. Errors are logged. */
int live_names_read(struct snapshot **out);
