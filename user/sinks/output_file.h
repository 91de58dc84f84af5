/* SPDX-License-Identifier: MIT */
/*
 * Where a command's data goes: standard output (a NULL path, or "-") or what -o names. A regular
 * file is replaced whole or not at all; anything else is written in place. Failures are logged,
 * and returned as -EIO.
 */
#pragma once

#include <stdio.h>

struct destination;

/* Refuses a path that plainly cannot be written, before a long run is spent. Changes nothing. */
int destination_check(const char *path);

int destination_open(const char *path, struct destination **out);

/* Writes need no checks: the first error is kept for destination_commit(). */
FILE *destination_stream(const struct destination *destination);

/* To ask whether it is a terminal, and for a stream that goes on after the commit. */
int destination_fd(const struct destination *destination);

/* Finishes the output. Returns -EPIPE, without a message, if the reader has seen enough. */
int destination_commit(struct destination *destination);

/* Without a commit before it, a file stays as it was. */
void destination_close(struct destination **destination);

struct written_file {
	int fd;
	int err; /* of the first write that failed */
};

/* A stream that keeps the cause of a failure in `file`, and leaves it open. NULL without memory. */
FILE *written_file_stream(struct written_file *file);
