/* SPDX-License-Identifier: MIT */
/* Every process by the kernel's own counters, cheaply enough for each tick. Errors are logged. */
#pragma once

#include "bpf/process_rss_abi.h"
#include "base/array.h"

struct residents;

struct resident_list {
	ARRAY(struct resident) rows; /* by ascending pid, each once */
};

int residents_open(struct residents **out);
void residents_close(struct residents **residents);

/* Replaces the rows of `out`, which starts zeroed and is released with ARRAY_FREE(&out->rows). */
int residents_read(struct residents *residents, struct resident_list *out);
