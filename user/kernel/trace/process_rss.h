/* SPDX-License-Identifier: MIT */
/* Every process by the kernel's own counters, cheaply enough for each tick. Errors are logged. */
#pragma once

#include "bpf/process_rss_abi.h"
#include "base/array.h"

struct rss_reader;

struct process_rss_list {
	ARRAY(struct process_rss) rows; /* by ascending pid, each once */
};

int process_rss_open(struct rss_reader **out);
void process_rss_close(struct rss_reader **rss_reader);

/* Replaces the rows of `out`, which starts zeroed and is released with ARRAY_FREE(&out->rows). */
int process_rss_read(struct rss_reader *rss_reader, struct process_rss_list *out);
