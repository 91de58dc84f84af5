/* SPDX-License-Identifier: MIT */
/* Pressure stall information, as in /proc/pressure/memory and each cgroup's memory.pressure. */
#pragma once

#include <stdint.h>

/* What a file lacks is unknown. */
struct pressure {
	double some_percent; /* avg10: of the last 10 s in which some task waited for memory */
	double full_percent; /* the same, in which all did */
	int64_t some_total_us;
};

struct pressure pressure_parse(const char *text);

/* The whole machine's. `proc` is where procfs is mounted. */
struct pressure pressure_read(const char *proc);
