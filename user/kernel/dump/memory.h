/* SPDX-License-Identifier: MIT */
/* The dumped kernel's address space. */
#pragma once

#include "kernel/dump/pages.h"
#include "machine/geometry.h"

#define DUMP_ABSENT_SLOTS 16384

struct dump_memory {
	struct dump_pages *pages;
	/* Its RAM is not filled in. Until `direct_bytes` is set, every address is translated. */
	struct geometry geometry;
	uint64_t direct_bytes;
	struct {
		uint64_t start, bytes, physical;
	} recent;
	uint64_t bytes_read;
	/* If set, it is asked about each page in a hole that is needed to read `address`. */
	bool (*held_zeros)(void *context, uint64_t pfn, uint64_t address);
	void *context;
	/* A set of the PFNs, plus 1, that were asked for and not there. It stops at half full. */
	uint64_t absent[DUMP_ABSENT_SLOTS];
	size_t absent_count;
};

/* Finds the kernel's root table and the direct map. Logs why a dump is not for this build. */
int dump_memory_open(struct dump_memory *memory, const char *path);

/* False if any part is unmapped or absent. `to` is then zeroed. */
bool dump_memory_read(struct dump_memory *memory, uint64_t address, void *to, size_t bytes);

/* 0 if it cannot be read. */
uint64_t dump_memory_word(struct dump_memory *memory, uint64_t address);

/* Logs that `what` cannot be read, with the likely cause, and returns -EBADMSG. */
int dump_memory_refuse(const struct dump_memory *memory, const char *path, const char *what);
