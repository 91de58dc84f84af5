// SPDX-License-Identifier: MIT
/* Writes and reads the idle bitmap. Written bits are added to it, and zeros change nothing. */
#include "kernel/idle_pages.h"

#include <errno.h>
#include <fcntl.h>

#include "base/cleanup.h"

#define WORD_BITS 64

int idle_pages_open(const char *path, struct idle_pages *out)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	*out = (struct idle_pages){ .fd = fd };
	return 0;
}

void idle_pages_close(struct idle_pages *pages)
{
	fd_close(&pages->fd);
}

static void note_result(struct idle_pages *pages, ssize_t bytes)
{
	if (bytes != sizeof(pages->word) && !pages->err)
		pages->err = bytes < 0 ? -errno : -ENXIO;
}

static off_t offset_of_word(const struct idle_pages *pages)
{
	return (off_t)(pages->word_index * sizeof(pages->word));
}

int idle_pages_finish(struct idle_pages *pages)
{
	if (pages->state == IDLE_WORD_TO_WRITE)
		note_result(pages, pwrite(pages->fd, &pages->word, sizeof(pages->word),
					  offset_of_word(pages)));
	pages->state = IDLE_WORD_NONE;
	return pages->err;
}

/* Returns whether the word at hand is a new one. */
static bool turn_to(struct idle_pages *pages, uint64_t pfn)
{
	if (pages->state != IDLE_WORD_NONE && pages->word_index == pfn / WORD_BITS)
		return false;
	idle_pages_finish(pages);
	pages->word_index = pfn / WORD_BITS;
	pages->word = 0;
	return true;
}

bool idle_pages_mark(void *context, uint64_t pfn)
{
	struct idle_pages *pages = context;

	turn_to(pages, pfn);
	pages->state = IDLE_WORD_TO_WRITE;
	pages->word |= 1ULL << pfn % WORD_BITS;
	return false;
}

bool idle_pages_touched(void *context, uint64_t pfn)
{
	struct idle_pages *pages = context;

	if (turn_to(pages, pfn))
		note_result(pages, pread(pages->fd, &pages->word, sizeof(pages->word),
					 offset_of_word(pages)));
	pages->state = IDLE_WORD_READ;
	return !(pages->word >> pfn % WORD_BITS & 1);
}
