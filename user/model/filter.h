/* SPDX-License-Identifier: MIT */
/* Which rows a user asked for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Lets everything pass when zeroed. */
struct filter {
	int64_t pid;
	const char *cgroup; /* a subtree; extra or missing slashes do not matter */
};

bool filter_matches_pid(const struct filter *filter, int64_t pid);

/* An unknown (NULL) path lies only in the root's subtree. */
bool filter_matches_cgroup(const struct filter *filter, const char *path);
