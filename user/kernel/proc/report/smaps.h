/* SPDX-License-Identifier: MIT */
/* What the kernel finds in a process's page tables. It shows that to its owner and to root. */
#pragma once

#include "kernel/proc/report/process_files.h"
#include "kernel/proc/report/report.h"

/*
 * Adds the sizes and the number of mappings to a process, and the mappings if the survey wants
 * them. Gives its PSS of shared memory, or UNKNOWN. Returns 0, -ENOMEM, or why it may not be read.
 */
int smaps_read(struct proc_survey *survey, const struct process_folder *folder,
	       struct process *process, int64_t *shmem_pss);
