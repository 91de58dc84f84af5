/* SPDX-License-Identifier: MIT */
/* What --pid and --cgroup name. Every command says in the same words that it is not there. */
#pragma once

#include "analysis/view.h"

/* Returns a pidfd, or logs and returns -ESRCH. */
int filter_open_process(int64_t pid);

/* These two return 0 if there is such a thing now, or none was named. Errors are logged. */
int filter_check(const struct filter *filter);
int filter_check_cgroup(const char *path);

/* Logs, and returns -ESRCH. `cgroup` may be NULL. */
int filter_log_no_process(int64_t pid, const char *cgroup);

/* The same for a filter that picks processes. `place` is as below. */
int filter_log_unmatched(const struct filter *filter, const char *place);

/* Both log, and return -ENOENT. `place` is "" or where it was sought, as " in either snapshot". */
int filter_log_no_cgroup(const char *path, const char *place);
int filter_log_empty_cgroup(const char *path, const char *place);
