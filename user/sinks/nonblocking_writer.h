/* SPDX-License-Identifier: MIT */
/*
 * Hands blocks of lines to a reader without ever waiting for it. It holds one block at most, and
 * starts one in a pipe only when all of it fits, so that ending leaves no line torn.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

struct nonblocking_writer;

/* Leaves the flags of `fd` alone, since others may share it. Errors are logged. */
int nonblocking_writer_open(int fd, const char *name, struct nonblocking_writer **out);
void nonblocking_writer_close(struct nonblocking_writer **writer);

/* Whether a block is still to be written, and whether a part of it is out already. */
bool nonblocking_writer_is_busy(const struct nonblocking_writer *writer);
bool nonblocking_writer_is_torn(const struct nonblocking_writer *writer);

/* Only while it is not busy. The block must last for as long as it then is. */
void nonblocking_writer_put(struct nonblocking_writer *writer, const char *block, size_t bytes);

/* What to poll for, and the longest wait in milliseconds (or -1) before the next flush. */
struct pollfd nonblocking_writer_pollfd(const struct nonblocking_writer *writer, int *timeout_ms);

/*
 * Writes what the reader has room for. `revents` are poll()'s, or 0. Returns -EPIPE, without a
 * message, once the reader is gone; other errors are logged and returned as -EIO.
 */
int nonblocking_writer_flush(struct nonblocking_writer *writer, short revents);
