/* SPDX-License-Identifier: MIT */
/* What a process costs, by its folder in /proc. Sizes are bytes, or UNKNOWN if unreadable. */
#pragma once

#include <stdint.h>

/* Resident memory, without the BPF maps that are mapped. */
struct footprint {
	int64_t files; /* the program and its libraries */
	int64_t anonymous;
};

struct footprint footprint_resident(const char *process);

/* The BPF maps and programs that it has open. */
int64_t footprint_bpf_bytes(const char *process);
