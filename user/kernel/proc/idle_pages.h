/* SPDX-License-Identifier: MIT */
/* Idle-page tracking: a bit for each folio, which the kernel clears when that is touched. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define IDLE_BITMAP "/sys/kernel/mm/page_idle/bitmap"

/*
 * The kernel walks the reverse map of every folio in a word that is read or written, and PFNs come
 * in no order. So this keeps a copy, and asks for each word once in a round. Nothing here logs.
 */
struct idle_pages {
	int fd;
	int err; /* the first failure */
	struct idle_chunk *chunks;
};

int idle_pages_open(const char *path, struct idle_pages *out);
void idle_pages_close(struct idle_pages *pages);

/*
 * Both fit struct touch_survey. The first marks a folio idle at the end of the round, and always
 * says false. The kernel does not show a last word that is not whole: its pages count as touched.
 */
bool idle_pages_mark(void *pages, uint64_t pfn);
bool idle_pages_touched(void *pages, uint64_t pfn);

/* Ends a round of either, and returns its first error. */
int idle_pages_finish(struct idle_pages *pages);
