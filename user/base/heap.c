// SPDX-License-Identifier: MIT
/* Grows the heap once, untouched, and asks for huge pages there. It is only ever advice. */
#include "base/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* The kernel's types, and the tables of a small machine. */
#define START_BYTES (14 << 20)
#define MAPPED_BYTES_MIN (1 << 20)

void heap_start_with_huge_pages(void)
{
	char *volatile room;

	mallopt(M_TRIM_THRESHOLD, 2 * START_BYTES);
	mallopt(M_MMAP_THRESHOLD, 2 * START_BYTES);
	room = malloc(START_BYTES);
	if (room)
		madvise(room - (uintptr_t)room % getpagesize(), START_BYTES, MADV_HUGEPAGE);
	free(room);
	/* malloc() maps a block by itself only once the room is used up. */
	mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES_MIN);
}
