/* SPDX-License-Identifier: MIT */
/*
 * Command lines, from /proc. Reading one takes the process's mmap lock, so a helper does it, and a
 * stuck process cannot hold us up for long. Nothing here logs.
 */
#pragma once

#include "base/helper.h"
#include "base/names.h"
#include "model/process.h"

#define COMMAND_LINE_MAX_BYTES 4096
#define COMMAND_LINES_STUCK_MAX 3

/* Ready when zeroed. */
struct command_lines {
	struct helper helper;
	int64_t stuck[COMMAND_LINES_STUCK_MAX]; /* pids that are not asked again */
	size_t stuck_count;			/* when the list is full, none is */
};

/* The arguments with spaces between; NULL if they cannot be read, or the process has ended. */
const char *command_lines_read(struct command_lines *reader, int64_t pid, int64_t start_time,
			       struct names *names);

/* Ends the helper, which the next reading starts again. */
void command_lines_rest(struct command_lines *reader);
