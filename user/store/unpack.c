// SPDX-License-Identifier: MIT
/*
 * libarchive is loaded only for a file that needs it. With the libraries that it brings, linking
 * it would double the start-up time of every report, and add 2.6 MiB on a machine that is short.
 */
#include "store/unpack.h"

#include <dlfcn.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/log.h"

#define LIBRARY "libarchive.so.13"

struct archive;

/* The prototypes are those of archive.h, and fixed by the library's soname. */
#define CALL(result, name, parameters, ...)                                                        \
	((result(*) parameters)dlsym(unpacker->library, "archive_" name))(__VA_ARGS__)
#define SIMPLE_CALL(result, name) CALL(result, name, (struct archive *), unpacker->archive)

typedef ssize_t (*block_reader)(struct archive *archive, void *context, const void **block);

struct unpacker {
	const char *path;
	int fd;
	const void *start; /* NULL once it has been handed over */
	size_t start_bytes;
	void *library;
	struct archive *archive;
	char block[1 << 16];
};

static ssize_t read_block(struct archive *archive, void *context, const void **block)
{
	struct unpacker *unpacker = context;

	(void)archive;
	*block = unpacker->start ?: unpacker->block;
	if (MOVE(unpacker->start))
		return (ssize_t)unpacker->start_bytes;
	return read(unpacker->fd, unpacker->block, sizeof(unpacker->block));
}

static int refuse(const struct unpacker *unpacker)
{
	return log_error(-EBADMSG, "cannot decompress %s: %s", unpacker->path,
			 SIMPLE_CALL(const char *, "error_string") ?: "it is damaged or cut short");
}

int unpack_open(const char *path, int fd, const void *start, size_t start_bytes,
		struct unpacker **out)
{
	AUTO(unpack_close) struct unpacker *unpacker = calloc(1, sizeof(*unpacker));
	void *entry;

	if (!unpacker)
		return log_errno(-ENOMEM, "cannot read %s", path);
	unpacker->path = path;
	unpacker->fd = fd;
	unpacker->start = start;
	unpacker->start_bytes = start_bytes;
	unpacker->library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
	if (!unpacker->library) {
		log_message("compressed files can be read only where " LIBRARY " is installed");
		return -ENOEXEC;
	}
	unpacker->archive = CALL(struct archive *, "read_new", (void));
	if (!unpacker->archive)
		return log_errno(-ENOMEM, "cannot read %s", path);
	/* Some of the other filters would run a program. */
	SIMPLE_CALL(int, "read_support_filter_gzip");
	SIMPLE_CALL(int, "read_support_filter_zstd");
	SIMPLE_CALL(int, "read_support_filter_xz");
	SIMPLE_CALL(int, "read_support_filter_bzip2");
	SIMPLE_CALL(int, "read_support_filter_lz4");
	SIMPLE_CALL(int, "read_support_format_raw");
	if (CALL(int, "read_open", (struct archive *, void *, void *, block_reader, void *),
		 unpacker->archive, unpacker, NULL, read_block, NULL) ||
	    CALL(int, "read_next_header", (struct archive *, void **), unpacker->archive, &entry))
		return refuse(unpacker);
	if (SIMPLE_CALL(int, "filter_count") == 1)
		return -ENOEXEC;
	*out = MOVE(unpacker);
	return 0;
}

void unpack_close(struct unpacker **variable)
{
	struct unpacker *unpacker = *variable;

	if (unpacker && unpacker->archive)
		SIMPLE_CALL(int, "read_free");
	if (unpacker && unpacker->library)
		dlclose(unpacker->library);
	memory_free(variable);
}

ssize_t unpack_read(struct unpacker *unpacker, void *out, size_t bytes)
{
	const ssize_t got = CALL(ssize_t, "read_data", (struct archive *, void *, size_t),
				 unpacker->archive, out, bytes);

	return got < 0 ? refuse(unpacker) : got;
}
