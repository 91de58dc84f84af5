/* SPDX-License-Identifier: MIT */
/* Turns the names that --cgroup and --user were given into paths and ids. Errors are logged. */
#pragma once

#include "model/filter.h"
#include "model/snapshot.h"

/* By the running machine. The strings go into `names`. What is not found is left as it is. */
int filter_resolve_live(struct filter *filter, struct names *names);
