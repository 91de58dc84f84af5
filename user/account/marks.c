// SPDX-License-Identifier: MIT
/* Allocates the per-page words. */
#include "account/marks.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/cleanup.h"

int64_t marks_memory_need(const struct geometry *geometry)
{
	return (int64_t)(geometry_number_sections(geometry, NULL) * SECTION_PAGES *
			 sizeof(uint32_t));
}

int marks_init(struct marks *marks, const struct geometry *geometry, bool huge)
{
	AUTO(memory_free)
	__u64 *slots = calloc(geometry_end_pfn(geometry) / SECTION_PAGES + 1, sizeof(*slots));
	uint64_t bytes = marks_memory_need(geometry);
	void *words;

	if (!slots)
		return -ENOMEM;
	geometry_number_sections(geometry, slots);
	if (marks->words && marks->bytes == bytes) {
		free(marks->slots);
		marks->slots = MOVE(slots);
		marks_touch(marks);
		return 0;
	}
	marks_destroy(marks);
	words = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (words == MAP_FAILED)
		return -errno;
	/* The budget covers all of it, and one huge fault is cheaper than many small ones. */
	madvise(words, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	*marks = (struct marks){ .words = words, .bytes = bytes, .slots = MOVE(slots) };
	return 0;
}

void marks_destroy(struct marks *marks)
{
	if (marks->words)
		munmap(marks->words, marks->bytes);
	free(marks->slots);
	*marks = (struct marks){ 0 };
}

void marks_touch(struct marks *marks)
{
	memset(marks->words, 0, marks->bytes);
}

int64_t marks_resident_bytes(const struct marks *marks)
{
	unsigned char resident[1024];
	int64_t bytes = 0;

	for (uint64_t done = 0; done < marks->bytes; done += sizeof(resident) * PAGE_BYTES) {
		uint64_t part = MIN(marks->bytes - done, sizeof(resident) * PAGE_BYTES);

		if (mincore((char *)marks->words + done, part, resident))
			return (int64_t)marks->bytes;
		for (size_t i = 0; i < part / PAGE_BYTES; i++)
			bytes += (resident[i] & 1) * (int64_t)PAGE_BYTES;
	}
	return bytes;
}
