/* SPDX-License-Identifier: MIT */
/*
 * Hands blocks of lines to a reader without ever waiting for it. It holds one block at most, and
 * starts one in a pipe only when all of it fits, so that ending leaves no line torn.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

struct outlet;

/* Leaves the flags of `fd` alone, since others may share it. Errors are logged. */
int outlet_open(int fd, const char *name, struct outlet **out);
void outlet_close(struct outlet **outlet);

/* Whether a block is still to be written, and whether a part of it is out already. */
bool outlet_is_busy(const struct outlet *outlet);
bool outlet_is_torn(const struct outlet *outlet);

/* Only while it is not busy. The block must last for as long as it then is. */
void outlet_put(struct outlet *outlet, const char *block, size_t bytes);

/* What to poll for, and the longest wait in milliseconds (or -1) before the next flush. */
struct pollfd outlet_pollfd(const struct outlet *outlet, int *timeout_ms);

/*
 * Writes what the reader has room for. `revents` are poll()'s, or 0. Returns -EPIPE, without a
 * message, once the reader is gone; other errors are logged and returned as -EIO.
 */
int outlet_flush(struct outlet *outlet, short revents);
