/* SPDX-License-Identifier: MIT */
/* The BPF object that ties a process's pages to user stacks. Errors are logged. */
#pragma once

#include <sys/types.h>

#include "symbols/code_files.h"
#include "machine/geometry.h"

struct btf;
struct user_tracer;

struct user_count {
	struct user_tally_key key;
	struct user_tally tally;
};

struct user_counts {
	ARRAY(struct user_count) rows;	 /* without those of USER_STACK_LOST */
	ARRAY(struct user_stack) stacks; /* by id */
	int64_t lost_pages;
	int64_t lost_events;
	bool exit_missed;    /* the process is gone, and what it held is unknown */
	bool exit_cut_short; /* it held more than the walk at its exit covers */
};

/* `max_memory_bytes` of 0 sets no limit. */
int user_tracer_start(const struct geometry *geometry, const struct btf *vmlinux, pid_t pid,
		      bool descendants, int64_t max_memory_bytes, struct user_tracer **out);
void user_tracer_stop(struct user_tracer **tracer);

struct code_files *user_tracer_files(const struct user_tracer *tracer);

/* `out` starts zeroed, and must be freed even after a failure. */
int user_tracer_count(struct user_tracer *tracer, struct user_counts *out);
void user_counts_free(struct user_counts *counts);
