/* SPDX-License-Identifier: MIT */
/* What each user stack of each process has live, as the BPF maps tell it. Errors are logged. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "bpf/user/abi.h"

struct user_count {
	struct user_owner owner;
	__u16 stack;
	bool is_heap;
	bool at_exit;
	bool estimated;
	int64_t bytes;
	double count;	/* of pages or blocks */
	int64_t age_ns; /* of the oldest */
};

/* Empty when zeroed. */
struct user_counts {
	ARRAY(struct user_count) rows;
	int64_t elapsed_ns; /* since the start of the trace; set it before adding rows */
	int64_t lost_page_bytes;
	int64_t lost_heap_bytes;
	int64_t lost_events;
	unsigned int unprobed_processes;
	unsigned int late_processes; /* descendants, which run a moment before they are probed */
	bool heap_was_called;
	bool ended;
	bool exit_missed;    /* the process is gone, and what it held is unknown */
	bool exit_cut_short; /* one held more than the walk at its exit covers */
};

/* Takes a round's tallies out of the map. Those of exits stay for the next. */
int user_counts_take_pages(struct user_counts *counts, int tallies);
int user_counts_add_heap(struct user_counts *counts, int blocks, int owners);
void user_counts_free(struct user_counts *counts);
