// SPDX-License-Identifier: MIT
/* Looks for a process or cgroup before any work is spent on it. */
#include "cli/filter_check.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "kernel/cgroup/cgroup_reader.h"

int filter_open_process(int64_t pid)
{
	const int pidfd = pid <= INT_MAX ? (int)syscall(SYS_pidfd_open, (pid_t)pid, 0) : -1;

	return pidfd < 0 ? filter_log_no_process(pid, NULL) : pidfd;
}

int filter_check(const struct filter *filter)
{
	AUTO(fd_close) int pidfd = -1;

	if (filter_only_pid(filter)) {
		pidfd = filter_open_process(filter->pid);
		if (pidfd < 0)
			return pidfd;
	}
	return filter_check_cgroup(filter->cgroup);
}

/* Any other failure is met again, and explained, by whoever reads the cgroup. */
int filter_check_cgroup(const char *path)
{
	const struct cgroup_reader_config config = { .root = "", .subtree = path };
	AUTO(cgroup_reader_close) struct cgroup_reader *reader = NULL;
	const int err = path ? cgroup_reader_open(&config, &reader) : 0;

	return err == -ENOENT || err == -ENOTDIR ? filter_log_no_cgroup(path, "") : 0;
}

int filter_log_no_process(int64_t pid, const char *cgroup)
{
	return log_error(
		-ESRCH,
		"no process%s%s has pid %" PRId64
		"; threads, kernel threads and processes that are hidden from us (see memacct doctor) are not listed",
		cgroup ? " in cgroup " : "", cgroup ?: "", pid);
}

int filter_log_unmatched(const struct filter *filter, const char *place)
{
	if (filter_only_pid(filter) && !filter->comm && !filter->user)
		return filter_log_no_process(filter->pid, filter->cgroup);
	return log_error(-ESRCH, "no process%s passes%s%s%s%s", place, filter->pid ? " --pid" : "",
			 filter->comm ? " --comm" : "", filter->user ? " --user" : "",
			 filter->cgroup ? " --cgroup" : "");
}

int filter_log_no_cgroup(const char *path, const char *place)
{
	return log_error(-ENOENT, "there is no cgroup%s %s%s; memacct --by cgroup lists them",
			 *path == '/' ? "" : ", container, pod or unit", path, place);
}

int filter_log_empty_cgroup(const char *path, const char *place)
{
	return log_error(-ENOENT, "no process is in cgroup %s%s", path, place);
}
