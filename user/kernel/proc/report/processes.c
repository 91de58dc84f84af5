// SPDX-License-Identifier: MIT
/* The processes of a report or of a tick, from /proc. */
#include <unistd.h>

#include "kernel/proc/report/smaps.h"

#define PROCESS_BYTES 1536 /* its row, its names, its page tables' holding and its output */

struct listing {
	struct proc_survey *survey;
	int64_t largest_unread_shmem;
};

static const char *read_exe(const struct process_folder *folder, struct names *names)
{
	char path[PATH_MAX];
	const ssize_t bytes = readlink(process_path(folder, "exe").text, path, sizeof(path) - 1);

	path[MAX(bytes, 0)] = '\0';
	return bytes > 0 ? names_add(names, path) : NULL;
}

static int add_process(struct process_folder *folder, void *context)
{
	struct listing *listing = context;
	struct proc_survey *survey = listing->survey;
	struct snapshot *snapshot = survey->snapshot;
	struct process process, *row;
	int64_t shmem_pss;
	int err;

	if (!process_read_counters(folder, &snapshot->names, &process))
		return 0;
	if (process.pid != survey->pid &&
	    !ration_admits(&survey->ration, survey->used_bytes, process.resident)) {
		snapshot->lacks_processes = snapshot->partial = true;
		return 0;
	}
	row = ARRAY_PUSH(&snapshot->processes);
	if (!row)
		return -ENOMEM;
	survey->used_bytes += PROCESS_BYTES;
	*row = process;
	row->exe = read_exe(folder, &snapshot->names);
	err = smaps_read(survey, folder, row, &shmem_pss);
	survey->unreadable += err == -EACCES || err == -EPERM;
	/* Processes that map much shared memory mostly map the same. */
	if (shmem_pss == UNKNOWN)
		listing->largest_unread_shmem =
			MAX(listing->largest_unread_shmem, row->parts.shmem);
	else
		value_tally(&survey->mapped_shmem, shmem_pss, 1);
	return err == -ENOMEM ? err : 0;
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

int proc_list_processes(struct proc_survey *survey)
{
	struct listing listing = { survey, 0 };
	int err = process_each(survey->root, add_process, &listing);

	ARRAY_SORT(&survey->snapshot->processes, compare_pids);
	ARRAY_SORT_BY_FIRST_WORD(&survey->mapped_files);
	value_tally(&survey->mapped_shmem, listing.largest_unread_shmem, 1);
	return err;
}

static int add_tick_process(struct process_folder *folder, void *context)
{
	struct tick *tick = context;
	struct tick_process *row;
	struct process process;

	if (!process_read_counters(folder, &tick->names, &process))
		return 0;
	row = ARRAY_PUSH(&tick->processes);
	if (!row)
		return -ENOMEM;
	*row = (struct tick_process){
		.pid = process.pid,
		.start_time = process.start_time,
		.comm = process.comm,
		.uid = process.uid,
		.cgroup = process.cgroup,
		.virtual = process.usage.virtual,
		.resident = process.resident,
		.anon = process.parts.anon,
		.file = process.parts.file,
		.shmem = process.parts.shmem,
		.swap = process.usage.swap,
	};
	return 0;
}

int proc_list_tick_processes(const char *root, struct tick *tick)
{
	int err = process_each(root, add_tick_process, tick);

	ARRAY_SORT(&tick->processes, compare_pids);
	return err;
}
