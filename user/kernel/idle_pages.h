/* SPDX-License-Identifier: MIT */
/* Idle-page tracking: a bit for each folio, which the kernel clears when that is touched. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define IDLE_BITMAP "/sys/kernel/mm/page_idle/bitmap"

/* One word of the bitmap is kept at hand, since frames come in runs. Nothing here logs. */
struct idle_pages {
	int fd;
	int err; /* the first failure */
	uint64_t word_index;
	uint64_t word;
	enum {
		IDLE_WORD_NONE,
		IDLE_WORD_READ,
		IDLE_WORD_TO_WRITE
	} state;
};

int idle_pages_open(const char *path, struct idle_pages *out);
void idle_pages_close(struct idle_pages *pages);

/* Both fit struct touch_survey. The first marks a folio idle, and always says false. */
bool idle_pages_mark(void *pages, uint64_t pfn);
bool idle_pages_touched(void *pages, uint64_t pfn);

/* Ends a round of either, and returns its first error. */
int idle_pages_finish(struct idle_pages *pages);
