/* SPDX-License-Identifier: MIT */
/*
 * Where a command's data goes: standard output (a NULL path, or "-") or what -o names. A regular
 * file is replaced whole or not at all; anything else is written in place. Failures are logged,
 * and returned as -EIO.
 */
#pragma once

#include <stdio.h>

struct output_file;

/* Refuses a path that plainly cannot be written, before a long run is spent. Changes nothing. */
int output_file_check(const char *path);

int output_file_open(const char *path, struct output_file **out);

/* Writes need no checks: the first error is kept for output_file_commit(). */
FILE *output_file_stream(const struct output_file *output);

/* To ask whether it is a terminal, and for a stream that goes on after the commit. */
int output_file_fd(const struct output_file *output);

/* Finishes the output. Returns -EPIPE, without a message, if the reader has seen enough. */
int output_file_commit(struct output_file *output);

/* Without a commit before it, a file stays as it was. */
void output_file_close(struct output_file **output);

struct written_file {
	int fd;
	int err; /* of the first write that failed */
};

/* A stream that keeps the cause of a failure in `file`, and leaves it open. NULL without memory. */
FILE *written_file_stream(struct written_file *file);
