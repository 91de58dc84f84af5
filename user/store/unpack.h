/* SPDX-License-Identifier: MIT */
/* Decompresses a file through libarchive, which tells the format by the contents. */
#pragma once

#include <sys/types.h>

struct unpacker;

/*
 * The file is `start`, the bytes that were already read, and the rest of `fd`. Returns -ENOEXEC,
 * unlogged, if it is not compressed. Other errors are logged. The arguments must outlive it.
 */
int unpack_open(const char *path, int fd, const void *start, size_t start_bytes,
		struct unpacker **out);
void unpack_close(struct unpacker **unpacker);

/* As read(), but returns an error that it has logged. */
ssize_t unpack_read(struct unpacker *unpacker, void *out, size_t bytes);
