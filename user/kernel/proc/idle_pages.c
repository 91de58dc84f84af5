// SPDX-License-Identifier: MIT
/* Writes and reads the idle bitmap. Written bits are added to it, and zeros change nothing. */
#include "kernel/proc/idle_pages.h"

#include <errno.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/hash.h"

#define WORD_BITS 64
#define CHUNK_WORDS 64

/* The copy of the bitmap for 16 MiB of RAM. */
struct idle_chunk {
	UT_hash_handle hh;
	uint64_t number;
	uint64_t read; /* a bit for each word that came from the kernel; the others go to it */
	uint64_t words[CHUNK_WORDS];
};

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
	HASH_FREE_ALL(pages->chunks);
	fd_close(&pages->fd);
}

static struct idle_chunk *chunk_of(struct idle_pages *pages, uint64_t pfn)
{
	const uint64_t number = pfn / WORD_BITS / CHUNK_WORDS;
	struct idle_chunk *chunk;

	HASH_FIND(hh, pages->chunks, &number, sizeof(number), chunk);
	if (chunk)
		return chunk;
	chunk = calloc(1, sizeof(*chunk));
	if (chunk) {
		chunk->number = number;
		HASH_ADD(hh, pages->chunks, number, sizeof(number), chunk);
		if (HASH_ADDED(chunk))
			return chunk;
	}
	free(chunk);
	pages->err = pages->err ?: -ENOMEM;
	return NULL;
}

static off_t offset_of(const struct idle_chunk *chunk, uint64_t word)
{
	return (off_t)((chunk->number * CHUNK_WORDS + word) * sizeof(uint64_t));
}

/* For a last word that is not whole the kernel returns 0, both to a read and to a write. */
static void note_result(struct idle_pages *pages, ssize_t bytes)
{
	if (bytes < 0 && !pages->err)
		pages->err = -errno;
}

int idle_pages_finish(struct idle_pages *pages)
{
	for (const struct idle_chunk *chunk = pages->chunks; chunk; chunk = chunk->hh.next)
		for (uint64_t word = 0; word < CHUNK_WORDS; word++)
			if (chunk->words[word] && !(chunk->read >> word & 1))
				note_result(pages,
					    pwrite(pages->fd, &chunk->words[word], sizeof(uint64_t),
						   offset_of(chunk, word)));
	HASH_FREE_ALL(pages->chunks);
	return pages->err;
}

bool idle_pages_mark(void *pages, uint64_t pfn)
{
	struct idle_chunk *chunk = chunk_of(pages, pfn);

	if (chunk)
		chunk->words[pfn / WORD_BITS % CHUNK_WORDS] |= 1ULL << pfn % WORD_BITS;
	return false;
}

bool idle_pages_touched(void *context, uint64_t pfn)
{
	struct idle_pages *pages = context;
	struct idle_chunk *chunk = chunk_of(pages, pfn);
	const uint64_t word = pfn / WORD_BITS % CHUNK_WORDS;

	if (!chunk)
		return false;
	if (!(chunk->read >> word & 1))
		note_result(pages, pread(pages->fd, &chunk->words[word], sizeof(uint64_t),
					 offset_of(chunk, word)));
	chunk->read |= 1ULL << word;
	return !(chunk->words[word] >> pfn % WORD_BITS & 1);
}
