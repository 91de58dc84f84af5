/* SPDX-License-Identifier: MIT */
/*
 * The parts of a report that /proc and /sys give without a census. They need no privilege, and
 * leave unknown what they may not read. Each returns 0 or -ENOMEM; `root` is "" but in tests.
 */
#pragma once

#include <sys/types.h>

#include "base/ration.h"
#include "machine/counters.h"
#include "model/snapshot.h"
#include "model/tick.h"

/* A shared file that some process maps. */
struct mapped_file {
	uint64_t inode;
	dev_t device;
};

struct proc_survey {
	const char *root;
	struct snapshot *snapshot;
	const struct counters *counters;
	struct ration ration; /* for all tables together */
	int64_t used_bytes;   /* of that */
	bool verbose;
	int64_t pid; /* if not 0, it is always listed, and only its mappings are */

	int64_t mapped_shmem; /* as far as the processes tell */
	size_t unreadable;    /* processes of which only the counters could be read */
	ARRAY(struct mapped_file) mapped_files;
};

/* In this order. */
int proc_list_processes(struct proc_survey *survey);
int proc_fill_sheet(struct proc_survey *survey);
int proc_list_holdings(struct proc_survey *survey);

/* Lists the processes of a tick by ascending pid, with only what their counters say. */
int proc_list_tick_processes(const char *root, struct tick *tick);
