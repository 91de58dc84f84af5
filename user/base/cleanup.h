/* SPDX-License-Identifier: MIT */
/* Scope-bound release. A release function takes the address of the variable and clears it. */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define AUTO(release) __attribute__((cleanup(release)))

/* Hands a pointer on, so that leaving the scope no longer releases it. */
#define MOVE(pointer)                                                                              \
	({                                                                                         \
		__auto_type moved = (pointer);                                                     \
		(pointer) = NULL;                                                                  \
		moved;                                                                             \
	})

static inline void memory_free(void *variable)
{
	free(*(void **)variable);
	*(void **)variable = NULL;
}

static inline void fd_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* For streams that were only read: a writer must check fclose() itself. */
static inline void stream_close(FILE **stream)
{
	if (*stream)
		(void)fclose(*stream);
	*stream = NULL;
}

static inline void directory_close(DIR **directory)
{
	if (*directory)
		closedir(*directory);
	*directory = NULL;
}
