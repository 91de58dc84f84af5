/* SPDX-License-Identifier: MIT */
/*
 * A helper process that keeps uprobes on the allocator of each followed process, and of no other.
 * They end with it. Errors are logged.
 */
#pragma once

#include "kernel/trace/user/uprobes.h"

#define HEAP_PROCESSES_MAX 64

struct heap_probes;

struct heap_probes_config {
	struct uprobe_programs programs;
	int followed; /* that map */
	pid_t pid;
	const char *command; /* that the process is about to run, or NULL */
};

/* Returns once the process has its probes. */
int heap_probes_start(const struct heap_probes_config *config, struct heap_probes **out);
void heap_probes_stop(struct heap_probes **probes);

struct heap_coverage {
	unsigned int missed; /* processes that have no probes */
	unsigned int late;   /* those that had begun to run before theirs came */
	bool probes_new;
};

struct heap_coverage heap_probes_coverage(const struct heap_probes *probes);
