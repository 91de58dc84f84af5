// SPDX-License-Identifier: MIT
/* Matching processes and cgroup subtrees. */
#include "model/filter.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "model/row_types.h"
#include "model/snapshot.h"

#define COMM_MAX_BYTES 15 /* TASK_COMM_LEN, less its zero */
#define WORD_MAX_BYTES 256

static bool lists_pid(const struct filter *filter, int64_t pid)
{
	for (const int64_t *more = filter->more_pids; more && *more; more++)
		if (*more == pid)
			return true;
	return !filter->pid || filter->pid == pid;
}

/* The kernel cuts a longer name, and users type it whole. */
static bool word_is_comm(const char *word, const char *comm)
{
	return strncmp(word, comm, strlen(comm) == COMM_MAX_BYTES ? COMM_MAX_BYTES : SIZE_MAX) ==
		       0 ||
	       fnmatch(word, comm, 0) == 0;
}

static bool word_is_name(const char *word, const char *name)
{
	return strcmp(word, name) == 0;
}

static bool any_word(const char *list, bool (*fits)(const char *, const char *), const char *name)
{
	if (!name || strcmp(list, name) == 0) /* a name can hold a comma */
		return name;
	for (; *list; list += strspn(list, ",")) {
		const size_t length = strcspn(list, ",");
		char word[WORD_MAX_BYTES];

		(void)snprintf(word, sizeof(word), "%.*s", (int)length, list);
		if (fits(word, name))
			return true;
		list += length;
	}
	return false;
}

static bool lists_user(const char *list, const struct filter_task *task)
{
	char id[sizeof("-9223372036854775808")];

	(void)snprintf(id, sizeof(id), "%" PRId64, task->uid);
	return any_word(list, word_is_name, task->user) ||
	       (task->uid != UNKNOWN && any_word(list, word_is_name, id));
}

static bool picks(const struct filter *filter, const struct filter_task *task)
{
	return lists_pid(filter, task->pid) &&
	       (!filter->comm || any_word(filter->comm, word_is_comm, task->comm)) &&
	       (!filter->user || lists_user(filter->user, task));
}

bool filter_matches_task(const struct filter *filter, const struct filter_task *task)
{
	return picks(filter, task) && filter_matches_cgroup(filter, task->cgroup);
}

bool filter_matches_pid(const struct filter *filter, int64_t pid)
{
	const struct process *process =
		filter->comm || filter->user ? snapshot_process(filter->snapshot, pid) : NULL;

	if (!process)
		return picks(filter, &(struct filter_task){ .pid = pid, .uid = UNKNOWN });
	return picks(filter, &(struct filter_task){ pid, process->comm, process->uid, process->user,
						    NULL });
}

bool filter_matches_cgroup(const struct filter *filter, const char *path)
{
	const char *wanted = filter->cgroup ? filter->cgroup : "";

	for (path = path ? path : "";;) {
		size_t length;

		wanted += strspn(wanted, "/");
		path += strspn(path, "/");
		length = strcspn(wanted, "/");
		if (!length)
			return true;
		if (strcspn(path, "/") != length || memcmp(path, wanted, length) != 0)
			return false;
		wanted += length;
		path += length;
	}
}

bool filter_names_cgroup(const char *typed, const char *path)
{
	return path && filter_matches_cgroup(&(struct filter){ .cgroup = typed }, path) &&
	       filter_matches_cgroup(&(struct filter){ .cgroup = path }, typed);
}

static const char *cgroup_of(const struct filter *filter, int64_t pid)
{
	const struct process *process = snapshot_process(filter->snapshot, pid);

	return process ? process->cgroup : NULL;
}

bool filter_matches_home(const struct filter *filter, const char *path)
{
	ARRAY_FOR_EACH(process, &filter->snapshot->processes)
		if (path && process->cgroup && lists_pid(filter, process->pid) &&
		    strcmp(process->cgroup, path) == 0 && process_rows.matches(process, filter))
			return true;
	return false;
}

bool filter_matches_held(const struct filter *filter, const char *cgroup,
			 const struct references *references)
{
	const bool charged = filter_matches_cgroup(filter, cgroup);

	if (charged && !filter_picks_processes(filter))
		return true;
	ARRAY_FOR_EACH(reference, &references->list)
		if (filter_matches_pid(filter, reference->pid) &&
		    (charged || filter_matches_cgroup(filter, cgroup_of(filter, reference->pid))))
			return true;
	return false;
}
