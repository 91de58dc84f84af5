/* SPDX-License-Identifier: MIT */
/* /tmp/perf-PID.map, in which a runtime names the code that it generates. Nothing here logs. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

#define PERF_MAP_BYTES_MAX ((off_t)64 << 20)

struct generated_function {
	uint64_t start, bytes;
	const char *name;
};

/* Empty when zeroed. */
struct perf_map {
	char *text;
	off_t bytes;
	ARRAY(struct generated_function) functions;
};

struct perf_map_writer {
	int root;
	uint32_t pid; /* in its own namespace */
	uid_t uid;
	int64_t started_s; /* since the epoch */
};

/* Reads it again if its size has changed. A file that is not that process's own is ignored. */
void perf_map_update(struct perf_map *map, const struct perf_map_writer *writer);
void perf_map_free(struct perf_map *map);

/* Or NULL. */
const char *perf_map_find(const struct perf_map *map, uint64_t address);
