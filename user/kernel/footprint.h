/* SPDX-License-Identifier: MIT */
/* What the kernel says that this process costs. Sizes are bytes, or UNKNOWN without /proc. */
#pragma once

#include <stdint.h>

/* Resident memory, without the BPF maps that are mapped. */
struct footprint {
	int64_t files; /* the program and its libraries */
	int64_t anonymous;
};

struct footprint footprint_resident(void);

/* The BPF maps and programs that we have open. */
int64_t footprint_bpf_bytes(void);
