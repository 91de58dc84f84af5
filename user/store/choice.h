/* SPDX-License-Identifier: MIT */
/* Which snapshot the end of "FILE@N", "FILE@TIME" or "FILE@oom" names. */
#pragma once

#include "store/store.h"

/* Returns where the @ is, or NULL. A file that has the whole name goes first. */
const char *choice_find(const char *source);

bool choice_is_time(const char *choice);

/* `choice` is what follows the @, or NULL for the last snapshot. Errors are logged. */
int choice_resolve(struct store *store, const char *path, const char *choice, const char *cgroup,
		   size_t *index);
