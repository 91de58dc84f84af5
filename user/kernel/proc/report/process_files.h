/* SPDX-License-Identifier: MIT */
/* The files of one process in /proc. Nothing here logs. */
#pragma once

#include <limits.h>

#include "base/names.h"
#include "model/process.h"

struct process_folder {
	const char *root;
	int64_t pid;
	int64_t thread; /* if not 0, it is asked in place of the first thread, which has ended */
};

struct process_path {
	char text[PATH_MAX];
};

/* Use as process_path(folder, name).text within one expression. */
struct process_path process_path(const struct process_folder *folder, const char *name);

/* Gets each process of /proc, by ascending pid. A result other than 0 ends the visit. */
typedef int (*process_visitor)(struct process_folder *folder, void *context);
int process_each(const char *root, process_visitor visit, void *context);

/*
 * What anyone may read: its identity and the kernel's counters. The rest is left unknown. False
 * for a process that has ended or has no address space. May choose a thread for the folder.
 */
bool process_read_counters(struct process_folder *folder, struct names *names, struct process *out);
