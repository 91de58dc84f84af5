/* SPDX-License-Identifier: MIT */
/* What the screen shows at one moment, and where that comes from: a machine or a recording. */
#pragma once

#include "model/tick.h"

#define FRAME_SOURCE_FDS 2

struct frame {
	const struct snapshot *census; /* NULL until there is one */
	const struct tick *tick;       /* with processes; NULL if there is only the census */
	size_t number;		       /* in a recording, from 1 */
	size_t count;		       /* of the recording's frames; 0 on a live machine */
};

/*
 * Each function may be NULL. Those that change the frame may release what it pointed to before.
 * They return 0, or an error that they have logged, which ends the interface.
 */
struct frame_source {
	void *context;
	/* Runs once the terminal is set up, and may start threads. */
	int (*start)(struct frame_source *source, struct frame *frame);
	/* Is called with the index of a file descriptor that has become readable. */
	int (*update)(void *context, size_t index, struct frame *frame);
	int fds[FRAME_SOURCE_FDS];
	/* Goes to a recording's frame. Its error leaves the frame as it was, and ends nothing. */
	int (*seek)(void *context, size_t number, struct frame *frame);
	/* Asks for a new census, which comes through update(). */
	void (*hurry)(void *context);
};

/* When the figures of cgroups and processes were taken; 0 in an empty frame. */
static inline int64_t frame_time_ns(const struct frame *frame)
{
	if (frame->tick)
		return frame->tick->time_ns;
	return frame->census ? frame->census->time_ns : 0;
}
